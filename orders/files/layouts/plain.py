"""The plain CSV, and any other table once its columns are mapped to the plain CSV's."""

from typing import ClassVar

from orders.files.layouts import options, statuses
from orders.files.layouts.base import Layout, Read, Source
from orders.files.layouts.fields import EXPORTED, EXPORTED_AS, SHORTCUTS

_NAMES = (*EXPORTED, *SHORTCUTS)


class Plain(Layout):
    title, key, signs = "plain", "number", (*_NAMES[1:], *EXPORTED_AS.values())
    columns: ClassVar = {name: f"{name}|{EXPORTED_AS.get(name, name)}" for name in _NAMES}
    known_statuses = statuses.PLAIN
    is_export = False

    def readers(self) -> dict[str, Read]:
        return super().readers() | {"options": options.as_written}


class Mapped(Layout):
    title, key = "mapped", "number"
    columns = Plain.columns
    known_statuses = statuses.OF_ANY_SHOP

    @property
    def source(self) -> Source:
        return Source(is_mapped=True, empty_status=self.meanings.get(""))
