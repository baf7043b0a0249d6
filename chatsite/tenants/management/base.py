"""What the management commands share."""

import sys
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chatsite.tenants import privacy
from chatsite.tenants.models import Customer, Tenant
from chatsite.tenants.scope import all_tenants
from chatsite.web.problems import Problem

if TYPE_CHECKING:
    from rich.progress import Progress


class SiteCommand(BaseCommand):
    """Sets up an empty database, refuses an outdated one, and turns invalid input into a plain message."""

    upgrades_database = False

    def execute(self, *args: Any, **options: Any) -> str | None:
        self._prepare_database()
        try:
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(problem.detail) from None
        except ValidationError as error:
            fields = getattr(error, "message_dict", {"": error.messages})
            notes = [
                f"{name}: {' '.join(texts)}".removeprefix("__all__").lstrip(": ") for name, texts in fields.items()
            ]
            raise CommandError(" ".join(notes)) from None

    def _prepare_database(self) -> None:
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if executor.loader.applied_migrations and not self.upgrades_database:
            raise CommandError("The database needs upgrading. Back it up, then run the `migrate` command.")
        call_command("migrate", verbosity=0)


def find_tenant(slug: str) -> Tenant:
    with all_tenants():
        if tenant := Tenant.objects.filter(slug=slug).first():
            return tenant
    raise CommandError(f"There is no tenant {slug!r}. The `create_tenant` command makes one.")


def find_customer(tenant_slug: str, name: str) -> list[Customer]:
    """Return every customer row of the person with this id or address, or raise `CommandError`."""
    if found := privacy.identities(find_tenant(tenant_slug), name):
        return found
    raise CommandError(f"The tenant {tenant_slug} has no customer {name!r}.")


def progress_bar() -> "Progress":
    """A progress bar that shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def describe_storage() -> str:
    return "Data is kept in PostgreSQL." if settings.DATABASE_URL else f"Data is kept in {settings.DATA_DIR}"
