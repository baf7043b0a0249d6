"""Order files in, as shops export them and people save them."""

from orders.importing.cells import FileFault, Spelling
from orders.importing.staging import Staged, stage

__all__ = ["FileFault", "Spelling", "Staged", "stage"]
