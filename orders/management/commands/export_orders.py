"""The `export_orders` command: prints a tenant's orders as CSV."""

import io
import sys
from typing import Any

from django.core.management import CommandParser

from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope
from orders.files.exporting import export_orders


class Command(SiteCommand):
    help = "Write a tenant's orders to standard output, as the plain CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True)

    def handle(self, *, tenant: str, **options: Any) -> None:
        output = options.get("stdout") or sys.stdout
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(encoding="utf-8", newline="")
        with tenant_scope(find_tenant(tenant).pk):
            export_orders(output)
