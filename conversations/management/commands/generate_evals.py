"""The `generate_evals` command: writes a suite from a tenant's own orders and rules."""

from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope
from conversations.evals.generation import generate_suite
from conversations.evals.suite import dump_suite


class Command(SiteCommand):
    help = "Write an eval suite from a tenant's own orders and rules, with personal details replaced."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--per-status", type=int, default=2, help="orders to take of each status (default 2)")
        parser.add_argument("--output", type=Path, metavar="FILE", help="in place of standard output")

    def handle(self, *, tenant: str, per_status: int, output: Path | None, **options: Any) -> None:
        if not 1 <= per_status <= 50:
            raise CommandError("--per-status must be from 1 to 50.")
        shop = find_tenant(tenant)
        with tenant_scope(shop.pk):
            suite = generate_suite(shop, per_status)
        if not suite.cases:
            raise CommandError("The tenant has no orders here. The `import_orders` command adds some.")
        if output is None:
            return self.stdout.write(dump_suite(suite, shop.today), ending="")
        try:
            output.write_text(dump_suite(suite, shop.today), encoding="utf-8")
        except OSError as error:
            raise CommandError(f"{output}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {len(suite.cases)} cases to {output}.")
