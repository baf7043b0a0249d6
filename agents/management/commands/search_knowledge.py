"""The `search_knowledge` command: shows what the help-centre search finds for each question."""

import asyncio
import json
import sys
from collections.abc import Iterable
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.core import ModelMisconfigured, ProviderError
from agents.knowledge.search import index
from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.web import outbound


class Command(SiteCommand):
    help = "Search a tenant's help centre for each line of standard input."
    stealth_options = ("stdin",)

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--json", action="store_true", help="print a JSON list for each question")
        parser.add_argument("--good-only", action="store_true", help="leave out what the agent would not be given")

    def handle(self, *, tenant: str, **options: Any) -> None:
        try:
            asyncio.run(self._answer(find_tenant(tenant).pk, options.get("stdin") or sys.stdin, options))
        except (ModelMisconfigured, ProviderError) as error:
            raise CommandError(error) from None

    async def _answer(self, tenant_id: int, questions: Iterable[str], options: dict[str, Any]) -> None:
        try:
            await index.prepare(tenant_id)
            for question in questions:
                hits = (
                    await index.search(tenant_id, question.strip()[:2000], 5, patient=True) if question.strip() else []
                )
                rows = [
                    {
                        "title": article.title,
                        "source": article.source or article.link,
                        "score": round(score, 4),
                        "good": is_good,
                        "sure": is_sure,
                    }
                    for passage, score, is_good, is_sure in hits
                    if (article := passage.article) and (is_good or not options["good_only"])
                ]
                lines = [f"{row['score']:.2f} {'' if row['good'] else '(weak) '}{row['title']}\n" for row in rows]
                self.stdout.write(json.dumps(rows) if options["json"] else "".join(lines) + "\n")
                self.stdout.flush()
        finally:
            await outbound.close_connections()
