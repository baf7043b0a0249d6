import io

import pytest
from django.core.management import call_command


def manage(*arguments, **options):
    call_command(*arguments, stdout=(output := io.StringIO()), **options)
    return output.getvalue()


@pytest.fixture
def load(other_shop, tmp_path):
    """Imports text or bytes into a tenant with no orders, and returns its export."""

    def import_orders(content, *arguments):
        (path := tmp_path / "orders").write_bytes(content.encode() if isinstance(content, str) else content)
        manage("import_orders", path, "--tenant", "other", *arguments)
        return manage("export_orders", "--tenant", "other")

    return import_orders
