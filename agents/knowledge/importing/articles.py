"""What a refresh does to articles: which it writes, which it removes, and when it trusts the site too little to."""

import os
from collections import defaultdict
from hashlib import sha256
from typing import NamedTuple

from agents.knowledge import gaps
from agents.knowledge.importing.documents import Document, Unreadable
from agents.knowledge.importing.notices import SUSPICIOUS_COUNT, Notices
from agents.models import Article, KnowledgeSource, SourcePage
from chatsite.lib.article_text import cut_into_passages
from chatsite.tenants.models import Tenant

Outcome = SourcePage.Outcome

_IS_A_NOTICE = "It looks like a notice that the site is closed. If it is the real page, delete its article and refresh."
_EDITS_REPLACED = "It has changed, and its new text replaced the edits that were made to its article."
_EDITS_KEPT = "Its article was edited, and was kept. To have this text in its place, delete the article and refresh."


class Ending(NamedTuple):
    removals: list[str]
    """The addresses whose articles are to go."""
    shortfall: str
    """Why some articles may be out of date, if they may."""


class Articles:
    """The tenant's imported articles, by their address."""

    def __init__(self, source: KnowledgeSource) -> None:
        self._source = source
        stored = list(Article.objects.exclude(source="").values_list("source", "pk", "origin"))
        self._keys = {address: pk for address, pk, _ in stored}
        self._own = {address for address, _, origin in stored if self._is_own(address, origin)}
        self._latest = max((pk for _, pk, _ in stored), default=0)
        self._notices = Notices()

    def _is_own(self, address: str, origin: str) -> bool:
        is_in_folder = address.startswith(self._source.origin + os.sep) and not origin.startswith("http")
        return origin == self._source.origin or is_in_folder

    @property
    def came_from_a_list(self) -> bool:
        return bool(self._own - {self._source.origin})

    def has(self, address: str) -> bool:
        return address in self._own

    def save(self, documents: dict[SourcePage, Document]) -> None:
        """Write the documents, and set each page's outcome."""
        self._catch_up()
        keys = {page: self._keys.get(page.address, 0) for page in documents}
        stored = Article.objects.select_for_update().in_bulk(keys.values())
        if self._source.is_on_the_web:
            pairs = [(stored[keys[page]], new) for page, new in documents.items() if keys[page] in stored]
            self._notices.learn_from([(old, new) for old, new in pairs if old.imported_digest != _digest(new)])
        changed = []
        for page, document in documents.items():
            if self._notices.include(document, page.address):
                page.outcome = Outcome.FAILED
                page.reason = _IS_A_NOTICE
                continue
            article = stored.get(keys[page]) or Article(tenant_id=self._source.tenant_id, source=page.address)
            page.is_draft = document.is_draft
            page.reason = " ".join(filter(None, [*document.skipped, _fate_of_edits(article, document)]))
            page.outcome = self._update(article, document)
            if page.outcome != Outcome.UNCHANGED:
                is_cut = article.body == document.body
                changed.append((article, document.passages if is_cut else cut_into_passages(article.body)))
        if changed:
            Article.save_imported(changed)
            gaps.review_soon(self._source.tenant_id)

    def _catch_up(self) -> None:
        """Learn of the articles that another source has added meanwhile, since it may list the same pages."""
        Tenant.objects.select_for_update(no_key=True).only("pk").get(pk=self._source.tenant_id)
        for address, pk in Article.objects.filter(pk__gt=self._latest).exclude(source="").values_list("source", "pk"):
            self._keys[address], self._latest = pk, max(pk, self._latest)

    def _update(self, article: Article, document: Document) -> Outcome:
        """Bring the article in line with the document. Unless it is unchanged, the caller must save it."""
        before = (article.title, article.body, article.is_published)
        provenance, digest = (article.origin, article.imported_digest), _digest(document)
        if article.imported_digest != digest and _fate_of_edits(article, document) != _EDITS_KEPT:
            article.title, article.body, article.is_edited = document.title, document.body, False
        article.origin, article.imported_digest = self._source.origin, digest
        if document.is_draft and article.is_published:
            article.is_published, article.is_held_as_draft = False, True
        elif article.is_held_as_draft and not document.is_draft:
            article.is_published = True
        if before == (article.title, article.body, article.is_published):
            if provenance != (article.origin, digest):  # Saving would have its passages embedded again.
                row = Article.objects.filter(pk=article.pk)
                row.update(origin=article.origin, imported_digest=digest, is_edited=article.is_edited)
            return Outcome.UNCHANGED
        if self._source.is_on_the_web and not article.url:
            article.url = article.source
        return Outcome.UPDATED if article.pk else Outcome.ADDED

    def remove(self, address: str) -> None:
        Article.objects.filter(pk=self._keys[address], source=address).delete()

    def ending(self) -> Ending:
        """Judge a refresh that has tried every page. Raises `Unreadable` if no removal can be trusted."""
        if self._source.is_uploaded:
            return Ending([], "")
        pages = self._source.pages.exclude(outcome=Outcome.LISTED)
        having: dict[str, set[str]] = defaultdict(set)
        for address, outcome in pages.values_list("address", "outcome"):
            having[outcome].add(address)
        listed = set[str]().union(*having.values())
        if self._source.is_on_the_web and not any(having[outcome] for outcome in SourcePage.IMPORTED):
            if listed and listed == having[Outcome.GONE]:
                raise Unreadable("None of its pages exists.")
            if listed and listed == having[Outcome.LEFT_OUT]:
                raise Unreadable("All of its pages are left out. Check the paths to include and exclude.")
            raise Unreadable("None of its pages could be read." if listed else "The sitemap lists no page.")
        if having[Outcome.SKIPPED] and listed == having[Outcome.SKIPPED]:
            raise Unreadable("None of its files is a document or a table of questions and answers.")
        removals, shortfalls = self._own & having[Outcome.LEFT_OUT], []
        gone = self._own & having[Outcome.GONE]
        if len(gone) >= SUSPICIOUS_COUNT and len(gone) > len(self._own) / 2:
            shortfalls.append("Most pages that the sitemap lists are missing, so their articles were kept.")
        else:
            removals |= gone
        if pages.filter(is_sitemap=True).exists():
            shortfalls.append("A sitemap could not be read, so the articles that it may list were kept.")
        else:
            removals |= self._own - listed
        if stale := self._own & having[Outcome.FAILED]:
            shortfalls.append(f"Articles that were kept as they were, since their pages failed: {len(stale):,}.")
        return Ending(sorted(removals), " ".join(shortfalls))


def _fate_of_edits(article: Article, document: Document) -> str:
    """What becomes of staff's edits, if the report must say. They last until the page is known to have changed."""
    is_same_page = article.imported_digest == _digest(document)
    if not article.is_edited or is_same_page or article.reads_as(document.title, document.body):
        return ""
    return _EDITS_REPLACED if article.imported_digest else _EDITS_KEPT


def _digest(text: Document) -> str:
    return sha256(f"{text.title}\n{text.body}".encode(errors="replace")).hexdigest()[:32]
