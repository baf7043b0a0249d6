"""The `import_knowledge` command: imports help-centre articles, then embeds them."""

import asyncio
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import InterfaceError, OperationalError

from agents.core import ModelMisconfigured, ProviderError
from agents.knowledge.importing.documents import Unreadable
from agents.knowledge.importing.syncing import Report, import_articles
from agents.knowledge.search import index
from chatsite.runtime import database, disk
from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope
from chatsite.web import outbound


class Command(SiteCommand):
    help = "Import help-centre articles from a file, a folder, a URL or a sitemap. Importing again updates and removes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_URL")
        parser.add_argument("--tenant", required=True)

    def handle(self, *, source: str, tenant: str, **options: Any) -> None:
        origin = source if source.startswith(("http://", "https://")) else str(Path(source).expanduser().resolve())
        with tenant_scope(tenant_id := find_tenant(tenant).pk), database.waiting():
            if faults := asyncio.run(self._run(origin, tenant_id)):
                raise CommandError("\n".join(faults))

    async def _run(self, origin: str, tenant_id: int) -> list[str]:
        report = Report()
        try:
            faults = await self._import(origin, report) or await self._embed(tenant_id)
        finally:
            await outbound.close_connections()
        return [*faults, "These were not imported:", *report.faults] if report.faults else faults

    async def _import(self, origin: str, report: Report) -> list[str]:
        try:
            with progress_bar() as bar:
                reading = bar.add_task("Reading", total=None)
                await import_articles(
                    origin, report, lambda done, total: bar.update(reading, completed=done, total=total)
                )
        except Unreadable as error:
            return [f"{origin}: {error} Nothing was changed."]
        except (OperationalError, InterfaceError) as error:
            rest = "A few more may have been saved." if disk.is_in_doubt(error) else "Nothing else was changed."
            return [f"{disk.database_fault(error)} Articles so far: {_counts(report)}. {rest} Import again to finish."]
        self.stdout.write(f"Articles: {_counts(report)}.")
        if report.drafts:
            self.stdout.write("\n".join(["These are drafts, so they are not published:", *report.drafts]))
        return []

    async def _embed(self, tenant_id: int) -> list[str]:
        outcome = "The articles are searched by words alone, since they could not be embedded."
        try:
            with progress_bar() as bar:
                bar.add_task("Embedding", total=None)
                await index.prepare(tenant_id)
        except (ModelMisconfigured, ProviderError) as error:
            return [f"{outcome} {error}"]
        except (OperationalError, InterfaceError) as error:
            return [f"{outcome} {disk.database_fault(error)}"]
        return []


def _counts(report: Report) -> str:
    return ", ".join(f"{report.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "removed"))
