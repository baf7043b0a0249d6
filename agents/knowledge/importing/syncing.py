"""Brings a tenant's articles in line with a source. Needs the tenant's scope."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from agents.knowledge.importing.documents import Document, Unreadable
from agents.knowledge.importing.sources import Gone, read_source
from agents.models import Article
from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Child
from chatsite.tenants.scope import current_tenant

BATCH_ARTICLES = 20
BATCH_CHARACTERS = 200_000


@dataclass
class Report:
    """What an import did. It counts only what was committed, so it is also true of an import that failed."""

    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    drafts: list[str] = field(default_factory=list)


async def import_articles(origin: str, report: Report, advance: Callable[[int, int], None]) -> None:
    """Add, update and remove articles to match `origin`.

    An article whose document cannot be read is left as it was. Raises `Unreadable` if the origin itself cannot be read.
    """
    stored = await database.read(list, Article.objects.exclude(source="").values_list("source", "pk", "origin"))
    known = {source: pk for source, pk, _ in stored}
    missing = {
        source
        for source, _, first in stored
        if first == origin or source.startswith(origin + os.sep) and not first.startswith("http")
    }
    batch: dict[str, Document] = {}
    done = gone = 0
    with Child() as child:
        total, entries = await read_source(origin, child)
        async for source, content in entries:
            if isinstance(content, Gone):
                gone += 1
            else:
                missing.discard(source)
                if isinstance(content, Unreadable):
                    report.faults.append(f"{source}: {content}")
                else:
                    batch[source] = content
            done += 1
            advance(done, total)
            if done == total or _is_full(batch):
                report.counts += await database.write(_save, batch, known, origin)
                report.drafts += [source for source, document in batch.items() if document.is_draft]
                batch = {}
    if gone == total:
        raise Unreadable("None of its pages exists.")
    for source in missing:
        await database.write(Article.objects.filter(pk=known[source], source=source).delete)
        report.counts["removed"] += 1


def _is_full(batch: dict[str, Document]) -> bool:
    return len(batch) == BATCH_ARTICLES or sum(len(document.body) for document in batch.values()) >= BATCH_CHARACTERS


def _save(documents: dict[str, Document], known: dict[str, int], origin: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    stored = Article.objects.select_for_update().in_bulk([known[source] for source in documents if source in known])
    for source, document in documents.items():
        article = stored.get(known.get(source, 0)) or Article(tenant_id=current_tenant(), source=source)
        before = (article.title, article.body, article.origin, article.is_published)
        article.title, article.body, article.origin = document.title, document.body, origin
        if document.is_draft and article.is_published:
            article.is_published, article.is_held_as_draft = False, True
        elif article.is_held_as_draft and not document.is_draft:
            article.is_published = True
        if before == (article.title, article.body, article.origin, article.is_published):
            counts["unchanged"] += 1
            continue
        counts["updated" if article.pk else "added"] += 1
        if source.startswith("http") and not article.url:
            article.url = source
        article.save(passages=document.passages)
    return counts
