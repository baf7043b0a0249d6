"""The `import_orders` command: checks an order file, then imports it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope
from orders.files.cells import FileFault
from orders.files.staging import stage
from orders.management.importing import add_spelling_arguments, regular_file, spelling_from


class Command(SiteCommand):
    help = "Add or update orders from a plain, Shopify or WooCommerce file, as CSV or xlsx."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", required=True)
        parser.add_argument(
            "--dates", choices=["dmy", "mdy"], help="how to read 01/02/2027, if the file does not show it"
        )
        add_spelling_arguments(parser)
        parser.add_argument(
            "--replace", action="store_true", help="delete a stored order whose number the file gives to someone else"
        )
        parser.add_argument("--dry-run", action="store_true", help="check the file and change nothing")

    def handle(self, *, file: Path, tenant: str, dry_run: bool, replace: bool, **options: Any) -> None:
        spelling = spelling_from(options)
        staged = None
        try:
            with tenant_scope(find_tenant(tenant).pk), progress_bar() as bar, ExitStack() as stack:
                file = stack.enter_context(regular_file(file))
                reading = bar.add_task("Checking", total=1)
                staged = stack.enter_context(
                    stage(file, spelling, lambda share: bar.update(reading, completed=share), replace=replace)
                )
                bar.update(reading, completed=1)
                writing = bar.add_task("Importing", total=staged.count)
                if not dry_run:
                    staged.write(lambda count: bar.advance(writing, count))
        except FileFault as fault:
            raise CommandError(f"{fault} {staged.progress_in_words if staged else 'Nothing was imported.'}") from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        counts = f"{staged.new:,} new, {staged.updated:,} updated"
        if staged.replaced:
            counts += f", {staged.replaced:,} replaced"
        verb = "Would import" if dry_run else "Imported"
        self.stdout.write(f"{verb} {staged.count:,} orders ({staged.layout}): {counts}.")
        if staged.ownerless:
            self.stdout.write(
                f"{staged.ownerless:,} have neither a customer id nor an e-mail address, so no one will see them."
            )
