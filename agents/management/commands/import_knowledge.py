import asyncio
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.core import ModelMisconfigured, ProviderError
from agents.knowledge import search
from agents.knowledge.documents import Unreadable
from agents.knowledge.importing import import_articles
from chatsite.tenants import outbound
from chatsite.tenants.commands import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.scope import tenant_scope


class Command(SiteCommand):
    help = "Import help-centre articles from a file, a folder, a URL or a sitemap. Importing again updates and removes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_URL")
        parser.add_argument("--tenant", required=True)

    def handle(self, *, source: str, tenant: str, **options: Any) -> None:
        origin = source if source.startswith(("http://", "https://")) else str(Path(source).expanduser().resolve())
        with tenant_scope(tenant_id := find_tenant(tenant).pk):
            if faults := asyncio.run(self._import(origin, tenant_id)):
                raise CommandError("\n".join(faults))

    async def _import(self, origin: str, tenant_id: int) -> list[str]:
        try:
            with progress_bar() as bar:
                reading = bar.add_task("Reading", total=None)
                report = await import_articles(
                    origin, lambda done, total: bar.update(reading, completed=done, total=total)
                )
            counts = (f"{report.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "removed"))
            self.stdout.write(f"Articles: {', '.join(counts)}.")
            with progress_bar() as bar:
                bar.add_task("Embedding", total=None)
                await search.prepare(tenant_id)
            return ["These were not imported:", *report.faults] if report.faults else []
        except Unreadable as error:
            return [f"{origin}: {error} Nothing was changed."]
        except (ModelMisconfigured, ProviderError) as error:
            return [f"The articles are searched by words alone, since they could not be embedded. {error}"]
        finally:
            await outbound.close_connections()
