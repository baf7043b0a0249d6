"""The `import_knowledge` command: imports help-centre articles, then embeds them."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import InterfaceError, OperationalError, transaction

from agents.core import ModelMisconfigured, ProviderError
from agents.knowledge.importing.fetching import MAX_ADDRESS
from agents.knowledge.importing.syncing import Refresh, Superseded, begin
from agents.knowledge.search import index
from agents.models import KnowledgeSource
from chatsite.runtime import database, disk
from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope
from chatsite.web import outbound


class Command(SiteCommand):
    help = "Import help-centre articles from a file, a folder, a URL or a sitemap. Importing again updates and removes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_URL")
        parser.add_argument("--tenant", required=True)
        for name, meaning in (("include", "Read only"), ("exclude", "Leave out")):
            text = f"{meaning} the paths that begin so. It may be repeated, and is remembered; '' forgets it."
            parser.add_argument(f"--{name}", action="append", metavar="PATH", help=text)

    def handle(self, *, source: str, tenant: str, **options: Any) -> None:
        origin = source if source.startswith(("http://", "https://")) else str(Path(source).expanduser().resolve())
        if len(origin) > MAX_ADDRESS:
            raise CommandError(f"The path or URL has over {MAX_ADDRESS:,} characters. Nothing was changed.")
        paths = {name: "\n".join(options[name]) for name in ("include", "exclude") if options[name] is not None}
        with tenant_scope(tenant_id := find_tenant(tenant).pk):
            with transaction.atomic():
                row, is_new = KnowledgeSource.objects.update_or_create(
                    tenant_id=tenant_id, origin=origin, defaults=paths, create_defaults={"refresh_days": 0, **paths}
                )
                row = begin(row.pk)
            with database.waiting():
                faults = asyncio.run(self._run(row))
            if is_new and row.state == KnowledgeSource.State.FAILED and not row.done:
                with suppress(OperationalError, InterfaceError):
                    row.delete()  # A mistyped address is no source.
        if faults:
            raise CommandError("\n".join(faults))

    async def _run(self, source: KnowledgeSource) -> list[str]:
        try:
            if stopped := await self._import(source):
                return stopped
            faults = await self._report(source)
            return faults if source.state == source.State.FAILED else await self._embed(source.tenant_id) + faults
        finally:
            await outbound.close_connections()

    async def _import(self, source: KnowledgeSource) -> list[str]:
        """Refresh the source. Returns what stopped it from outside, if anything did."""
        bar = progress_bar()
        reading = bar.add_task("Reading", total=None)

        def show(now: KnowledgeSource) -> None:
            bar.update(reading, description=now.note or "Reading", completed=now.done, total=now.total or None)

        refresh = Refresh(source, show)
        try:
            with bar:
                await refresh.run()
        except Superseded:
            return [f"The source was deleted or refreshed elsewhere. Articles so far: {_counts(refresh)}."]
        except (OperationalError, InterfaceError) as error:
            rest = "A few more may have been saved." if disk.is_in_doubt(error) else "Nothing else was changed."
            return [f"{disk.database_fault(error)} Articles so far: {_counts(refresh)}. {rest} Import again to finish."]
        except asyncio.CancelledError:
            await refresh.fail("It was interrupted.")
            raise
        if source.state != source.State.FAILED or refresh.counts["added"] or refresh.counts["updated"]:
            self.stdout.write(f"Articles: {_counts(refresh)}.")
        return []

    async def _report(self, source: KnowledgeSource) -> list[str]:
        """Print the drafts and what was skipped, and return the faults."""
        pages = await database.blocking(lambda: list(source.pages.defer("upload").order_by("pk")))
        failed = [f"{page}: {page.reason}" for page in pages if page.outcome == page.Outcome.FAILED]
        skipped = [f"{page}: {page.reason}" for page in pages if page.reason and page.outcome != page.Outcome.FAILED]
        if drafts := [page.address for page in pages if page.is_draft]:
            self.stdout.write("\n".join(["These are drafts, so they are not published:", *drafts]))
        if skipped:
            self.stdout.write("\n".join(["These were skipped, in whole or in part:", *skipped]))
        faults = [f"{source}: {source.note}"] if source.note else []
        if source.state == source.State.FAILED:
            is_changed = any(page.outcome in (page.Outcome.ADDED, page.Outcome.UPDATED) for page in pages)
            faults[0] += " No article was removed." if is_changed else " Nothing was changed."
        return [*faults, "These were not imported:", *failed] if failed else faults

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


def _counts(refresh: Refresh) -> str:
    return ", ".join(f"{refresh.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "removed"))
