"""The `import_orders` command: checks an order file, then imports it."""

from argparse import ArgumentTypeError
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope
from orders.files.layouts import statuses
from orders.files.layouts.fields import FIELDS
from orders.files.layouts.mapping import Answers
from orders.files.staging import stage
from orders.files.tables.cells import FileFault
from orders.management.importing import add_spelling_arguments, regular_file, spelling_from


class Command(SiteCommand):
    help = "Add or update orders from a table, as CSV, zipped CSV or xlsx."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", required=True)
        add_spelling_arguments(parser)
        parser.add_argument(
            "--column",
            type=_column,
            action="append",
            default=[],
            metavar="NAME=FIELD",
            help="read a column as a field of the plain CSV, or with no field leave it; this is remembered",
        )
        parser.add_argument(
            "--status",
            type=_status,
            action="append",
            default=[],
            metavar="NAME=MEANING",
            help="read a status of the file as one of ours, or with skip leave its orders out; this is remembered",
        )
        parser.add_argument(
            "--replace", action="store_true", help="delete a stored order whose number the file gives to someone else"
        )
        parser.add_argument("--dry-run", action="store_true", help="check the file and change nothing")

    def handle(self, *, file: Path, tenant: str, dry_run: bool, replace: bool, **options: Any) -> None:
        spelling = spelling_from(options)
        answers, staged = Answers(dict(options["column"]), dict(options["status"])), None
        try:
            with tenant_scope(find_tenant(tenant).pk), progress_bar() as bar, ExitStack() as stack:
                file = stack.enter_context(regular_file(file))
                reading = bar.add_task("Checking", total=1)
                staged = stack.enter_context(
                    stage(
                        file,
                        spelling,
                        lambda share: bar.update(reading, completed=share),
                        replace=replace,
                        answers=answers,
                    )
                )
                bar.update(reading, completed=1)
                writing = bar.add_task("Importing", total=staged.report.count)
                if not dry_run:
                    staged.write(lambda count: bar.advance(writing, count))
        except FileFault as fault:
            raise CommandError(f"{fault} {staged.progress_in_words if staged else 'Nothing was imported.'}") from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        self.stdout.write(f"{'Would import' if dry_run else 'Imported'} {staged.report.summary}.")
        for sentence in (*staged.report.warnings, *staged.report.notes):
            self.stdout.write(sentence)


def _column(text: str) -> tuple[str, str]:
    name, equals, field = map(str.strip, text.rpartition("="))
    if not (name and equals) or (field and field not in FIELDS):
        raise ArgumentTypeError(f"{text!r} is not a column's name, =, and one of: {', '.join(FIELDS)}")
    return name, field


def _status(text: str) -> tuple[str, str]:
    name, equals, meaning = map(str.strip, text.rpartition("="))
    if not equals or meaning not in statuses.meanings_for(name):
        raise ArgumentTypeError(f"{text!r} is not a status, =, and one of: {', '.join(statuses.meanings_for(name))}")
    return name, meaning
