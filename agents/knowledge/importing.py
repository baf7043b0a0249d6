"""Brings a tenant's articles in line with a source. Needs the tenant's scope."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from agents.knowledge.documents import Document, Unreadable
from agents.knowledge.sources import Entry, Gone, read_source
from agents.models import Article
from chatsite.tenants import database
from chatsite.tenants.scope import current_tenant

BATCH = 20


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


async def import_articles(origin: str, advance: Callable[[int, int], None]) -> Report:
    """An article whose document cannot be read is left as it was. Raises `Unreadable` for the origin itself."""
    total, entries = await read_source(origin)
    stored = await database.read(list, Article.objects.exclude(source="").values_list("source", "pk", "origin"))
    known = {source: pk for source, pk, _ in stored}
    missing = {
        source
        for source, _, first in stored
        if first == origin or source.startswith(origin + os.sep) and not first.startswith("http")
    }
    report, batch, done = Report(), [], 0
    async for entry in entries:
        if not isinstance(entry.content, Gone):
            missing.discard(entry.source)
        if isinstance(entry.content, Unreadable):
            report.faults += [] if isinstance(entry.content, Gone) else [f"{entry.source}: {entry.content}"]
            report.counts["gone"] += isinstance(entry.content, Gone)
        else:
            batch.append(entry)
        advance(done := done + 1, total)
        if len(batch) == BATCH or done == total:
            report.counts += await database.write(_save, batch, known, origin)
            batch = []
    if report.counts["gone"] == total:
        raise Unreadable("None of its pages exists.")
    for source in missing:
        await database.write(Article.objects.filter(pk=known[source], source=source).delete)
    report.counts["removed"] = len(missing)
    return report


def _save(entries: list[Entry], known: dict[str, int], origin: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    stored = Article.objects.in_bulk([known[entry.source] for entry in entries if entry.source in known])
    for source, content in entries:
        assert isinstance(content, Document)  # noqa: S101
        article = stored.get(known.get(source, 0)) or Article(tenant_id=current_tenant(), source=source)
        if (article.title, article.body, article.origin) == (*content, origin):
            counts["unchanged"] += 1
            continue
        counts["updated" if article.pk else "added"] += 1
        article.title, article.body, article.origin = *content, origin
        article.url = article.url or source if source.startswith("http") else article.url
        article.save()
    return counts
