"""The `import_products` command: checks a product file, then imports it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope
from orders.files.products.layout import Shop, currency_code, store_address
from orders.files.products.staging import stage
from orders.files.tables.cells import FileFault
from orders.files.tables.progress import NOTHING_IMPORTED
from orders.management.importing import add_spelling_arguments, regular_file, spelling_from


class Command(SiteCommand):
    help = "Add or update products from a plain, Shopify or WooCommerce file, as CSV, zip or xlsx."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--currency", type=currency_code, help="such as EUR, for prices that name none")
        parser.add_argument(
            "--store-url", type=store_address, help="the store's address, to link to Shopify or WooCommerce products"
        )
        parser.add_argument("--remove-missing", action="store_true", help="unlist every product that the file lacks")
        add_spelling_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="check the file and change nothing")

    def handle(self, *, file: Path, dry_run: bool, remove_missing: bool, **options: Any) -> None:
        tenant, staged = find_tenant(options["tenant"]), None
        shop = Shop(tenant.today, options["currency"] or "", options["store_url"] or "")
        try:
            with tenant_scope(tenant.pk), progress_bar() as bar, ExitStack() as stack:
                path, reading = stack.enter_context(regular_file(file)), bar.add_task("Checking", total=1)
                staged = stack.enter_context(
                    stage(path, spelling_from(options), shop, lambda share: bar.update(reading, completed=share))
                )
                bar.update(reading, completed=1)
                if not dry_run:
                    writing = bar.add_task("Importing", total=staged.count)
                    staged.write(lambda count: bar.advance(writing, count), remove_missing=remove_missing)
        except FileFault as fault:
            raise CommandError(f"{fault} {staged.progress_in_words if staged else NOTHING_IMPORTED}") from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        self.stdout.write(f"{'Would import' if dry_run else 'Imported'} {staged.summary}.")
        for note in staged.notes:
            self.stdout.write(note)
        if staged.missing:
            fate = "would be unlisted" if dry_run else "were unlisted"
            fate = fate if remove_missing else "stay listed without --remove-missing"
            self.stdout.write(f"Products that are not in the file, and {fate}: {staged.missing_in_words}.")
