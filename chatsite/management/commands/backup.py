"""The `backup` command: copies the SQLite database and the secret key while the server runs."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from chatsite.environment import private_file


class Command(BaseCommand):
    help = "Copy the SQLite database and the generated secret key to a new folder, while the server runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **options: Any) -> None:
        if settings.DATABASE_URL:
            raise CommandError("The data is in PostgreSQL. Back it up with pg_dump.")
        if folder.exists():
            raise CommandError(f"{folder} exists. Name a new folder.")
        original = Path(str(settings.DATABASES["default"]["NAME"]))
        if not original.stat().st_size:
            raise CommandError(f"There is no data in {settings.DATA_DIR}. Is DATA_DIR set as for the server?")
        try:
            with closing(sqlite3.connect(original)) as source:
                source.execute("VACUUM INTO ?", [str(private_file(folder, original.name))])
            if (key := settings.DATA_DIR / "secret_key").exists():
                shutil.copy(key, folder)
        except (OSError, sqlite3.Error) as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise CommandError(f"The backup failed: {error}") from None
        self.stdout.write(f"Backed up to {folder}. To restore it, make it the DATA_DIR.")
