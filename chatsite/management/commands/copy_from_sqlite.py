"""The `copy_from_sqlite` command: moves an installation's data to PostgreSQL."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import psycopg
from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import CharField, Model
from django.db.models.functions import Length

from chatsite.tenants.management.base import SiteCommand, progress_bar
from chatsite.tenants.models import Tenant

SOURCE = "sqlite"
MOST_LISTED = 50


class Command(SiteCommand):
    help = "Copy a SQLite database into the empty PostgreSQL one of DATABASE_URL, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="chatsite.sqlite3, with its server stopped")

    def handle(self, *, file: Path, **options: Any) -> None:
        if not settings.DATABASE_URL:
            raise CommandError("Set DATABASE_URL to the PostgreSQL database to copy into.")
        if Tenant._base_manager.exists() or User.objects.exists():
            raise CommandError("The PostgreSQL database is not empty.")
        _open(file)
        models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
        if too_long := list(islice(_too_long(models), MOST_LISTED)):
            advice = "Nothing was copied. Shorten or delete these in the admin, without DATABASE_URL, and try again:"
            raise CommandError("\n- ".join([advice, *too_long]))
        with transaction.atomic(), transaction.atomic(SOURCE), connection.cursor() as cursor, progress_bar() as bar:
            cursor.execute(f"TRUNCATE {', '.join(connection.ops.quote_name(m._meta.db_table) for m in models)}")
            count = sum(_copy(model, cursor) for model in bar.track(models, description="Copying"))
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        self.stdout.write(f"Copied {count:,} rows.")


def _open(file: Path) -> None:
    if not file.is_file():
        raise CommandError(f"{file} is not a file.")
    source = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    connections.settings[SOURCE] = connections.configure_settings({"default": source})["default"]
    try:
        applied = MigrationRecorder(connections[SOURCE]).applied_migrations()
    except DatabaseError as error:
        raise CommandError(f"{file}: {error}.") from None
    if applied.keys() != MigrationRecorder(connection).applied_migrations().keys():
        raise CommandError(f"{file} is of another version. Run `migrate` on it first, without DATABASE_URL.")


def _too_long(models: list[type[Model]]) -> Iterator[str]:
    """Describe each value that SQLite accepted but that is too long for its PostgreSQL column."""
    for model in models:
        for field in model._meta.concrete_fields:
            if isinstance(field, CharField) and field.max_length:
                lengths = model._base_manager.using(SOURCE).order_by().annotate(characters=Length(field.name))
                for pk, length in lengths.filter(characters__gt=field.max_length).values_list("pk", "characters"):
                    row = f"{model._meta.verbose_name} {pk}"
                    yield f"{row}: its {field.verbose_name} has {length:,} characters, and may have {field.max_length}"


def _copy(model: type[Model], cursor: Any) -> int:
    fields, quote, count = model._meta.concrete_fields, connection.ops.quote_name, 0
    columns = ", ".join(quote(str(field.column)) for field in fields)
    rows = model._base_manager.using(SOURCE).order_by().values_list(*(field.attname for field in fields))
    target = connections["default"]
    try:
        with cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy:
            for row in rows.iterator():
                values = (field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True))
                copy.write_row(list(values))
                count += 1
    except psycopg.DataError as error:
        cause = f"PostgreSQL refuses a value in the table {model._meta.db_table}: {error}"
        raise CommandError(f"Nothing was copied. {cause}") from None
    return count
