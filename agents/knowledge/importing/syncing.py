"""Brings a tenant's articles in line with a source. Needs the tenant's scope.

The pages still to read are rows, so a refresh can stop after any transaction and go on in another process.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from django.utils import timezone

from agents.knowledge.importing.articles import Articles
from agents.knowledge.importing.documents import Document, Unreadable
from agents.knowledge.importing.fetching import Busy, Disallowed, Gone, Unavailable
from agents.knowledge.importing.formats.content import Unrelated
from agents.knowledge.importing.notices import SUSPICIOUS_COUNT
from agents.knowledge.importing.sources import Content, Reader
from agents.models import KnowledgeSource, SourcePage
from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Child

T = TypeVar("T")
Outcome = SourcePage.Outcome
State = KnowledgeSource.State

AT_ONCE = 4
BATCH_PAGES = 100
BATCH_CHARACTERS = 200_000
BATCH_SECONDS = 1
LONGEST_WAIT_IN_A_BATCH = 10
LISTED_AT_ONCE = 500
MAX_PAGES = 20_000
MAX_LISTED = 200_000
MAX_WAITS_FOR_A_PAGE = 4
FIRST_WAIT_SECONDS = 1
LONGEST_WAIT_SECONDS = 15 * 60
MAX_UNANSWERED = 20


class Superseded(Exception):
    """The source was deleted, or a later refresh has taken over."""


def begin(source_id: int) -> KnowledgeSource:
    """Start a refresh, which ends any that is under way. Call it in a transaction."""
    source = KnowledgeSource.objects.select_for_update().get(pk=source_id)
    source.turn += 1
    source.state, source.note, source.started_at = State.WAITING, "", timezone.now()
    source.done = source.total = source.unanswered = 0
    source.save()
    return source


class Refresh:
    """One turn of work on a source. `counts` holds only what was committed, so it is true after a failure too."""

    def __init__(self, source: KnowledgeSource, advance: Callable[[KnowledgeSource], None] = lambda source: None):
        self.source = source
        self.counts: Counter[str] = Counter()
        self._advance = advance
        self._batch: dict[SourcePage, Document | None] = {}
        self._is_slowed = False
        self._ready_at = 0.0

    async def run(self, seconds: float = math.inf) -> float | None:
        """Work for about this long. Returns how long to wait before the next turn, or `None` if it has ended."""
        ends_at = time.monotonic() + seconds
        await self._write(self._open)
        self._articles = await database.blocking(Articles, self.source)
        self._is_slowed = await database.read(self.source.pages.filter(tries__gt=0).exists)
        try:
            with Child() as child:
                self._reader = Reader(self.source, child)
                while pages := await database.read(self._pending):
                    if max(self._ready_at, time.monotonic()) > ends_at:
                        return max(self._ready_at - time.monotonic(), 0)
                    await self._read_some(pages)
            await self._finish()
        except Unreadable as error:
            await self.fail(str(error))
        return None

    async def fail(self, reason: str) -> None:
        await self._write(state=State.FAILED, note=storable(reason))

    def _open(self) -> None:
        source = self.source
        if source.state == State.WAITING and not source.is_uploaded:
            source.pages.only("pk").delete()
            SourcePage.at(source, source.origin, depth=0).save()
        source.state, source.note = State.READING, ""

    def _pending(self) -> list[SourcePage]:
        return list(self.source.pages.filter(outcome=Outcome.PENDING).defer("upload").order_by("pk")[:BATCH_PAGES])

    async def _read_some(self, pages: list[SourcePage]) -> None:
        """Read pages until it is time to save them, or to wait."""
        began = max(self._ready_at, time.monotonic())
        while pages:
            await asyncio.sleep(max(self._ready_at - time.monotonic(), 0))
            self.source.note = ""
            size = AT_ONCE if self._reader.fetcher.may_hurry and not self._is_slowed else 1
            group, pages = pages[:size], pages[size:]
            for page, content in zip(group, await asyncio.gather(*map(self._reader.read, group)), strict=True):
                await self._take(page, content)
            if delay := self._reader.fetcher.crawl_delay:
                self._ready_at = max(self._ready_at, time.monotonic() + delay)
            is_due = self._ready_at > began or time.monotonic() > began + BATCH_SECONDS
            if is_due and not self._needs_more_to_compare(len(pages)):
                break
        await self._save_batch()
        if self.source.unanswered >= MAX_UNANSWERED:
            raise Unreadable(f"The site seems to be down: {MAX_UNANSWERED} pages in a row could not be fetched.")

    def _needs_more_to_compare(self, pages_left: int) -> bool:
        """A notice that stands in for every page is recognised only among several, so a batch must not be small."""
        is_at_risk = self.source.is_on_the_web and self._articles.came_from_a_list
        is_soon = self._ready_at < time.monotonic() + LONGEST_WAIT_IN_A_BATCH
        return is_at_risk and is_soon and min(len(self._batch), pages_left) < SUSPICIOUS_COUNT

    async def _take(self, page: SourcePage, content: Content) -> None:
        self._batch[page] = None
        if isinstance(content, Busy):
            # Once a page has been given up, the site is probably down, and the next ones get less patience.
            is_retried = page.tries < (1 if self.source.unanswered else MAX_WAITS_FOR_A_PAGE)
            self._wait(content, FIRST_WAIT_SECONDS * 2**page.tries if is_retried else 0)
            if is_retried:
                page.tries += 1
                return
        self.source.unanswered = self.source.unanswered + 1 if isinstance(content, Unavailable) else 0
        if isinstance(content, Unreadable):
            if page.depth == 0:
                raise content
            is_expected = self.source.is_uploaded or self._articles.has(page.address)
            page.outcome, page.reason = _outcome_of(page, content, is_expected), storable(str(content))
        elif isinstance(content, list):
            for start in range(0, len(content), LISTED_AT_ONCE):
                await self._write(self._add_pages, content[start : start + LISTED_AT_ONCE])
            page.outcome = Outcome.LISTED
        elif page.depth == 0 and self.source.is_on_the_web and self._articles.came_from_a_list:
            raise Unreadable("It was a sitemap, but now answers with an ordinary page.")
        else:
            self._batch[page] = content
            if sum(len(document.body) for document in self._batch.values() if document) >= BATCH_CHARACTERS:
                await self._save_batch()

    def _wait(self, busy: Busy, at_least: float) -> None:
        seconds = max(busy.seconds or 0, at_least)
        if seconds > LONGEST_WAIT_SECONDS:
            raise Unreadable(f"{busy} It asks for a wait of over {LONGEST_WAIT_SECONDS // 60} minutes.")
        self._is_slowed = True
        self._ready_at = max(self._ready_at, time.monotonic() + seconds)
        self.source.note = f"{busy} Waiting {math.ceil(seconds):,} s before trying again."

    def _add_pages(self, pages: list[SourcePage]) -> None:
        SourcePage.objects.bulk_create(pages, ignore_conflicts=True)
        if not self.source.is_on_the_web:
            return
        if self.source.pages.count() > MAX_LISTED:
            raise Unreadable(f"Its sitemaps list over {MAX_LISTED:,} addresses. Give one of them instead.")
        wanted = self.source.pages.filter(depth__gt=0, is_sitemap=False).exclude(outcome=Outcome.LEFT_OUT)
        if wanted.count() > MAX_PAGES:
            raise Unreadable(f"The sitemap lists over {MAX_PAGES:,} pages. Choose fewer by their paths.")

    async def _save_batch(self) -> None:
        batch, self._batch = self._batch, {}
        self.counts += await self._write(self._store, batch)

    def _store(self, batch: dict[SourcePage, Document | None]) -> Counter[str]:
        # A job that outlived its lease runs beside its replacement, and must not add an article twice.
        pending = self.source.pages.filter(pk__in=[page.pk for page in batch], outcome=Outcome.PENDING)
        keys = set(pending.values_list("pk", flat=True))
        pages = [page for page in batch if page.pk in keys]
        self._articles.save({page: document for page in pages if (document := batch[page])})
        alike: dict[tuple[str, str, bool, int], list[int]] = {}
        for page in pages:
            alike.setdefault((page.outcome, page.reason, page.is_draft, page.tries), []).append(page.pk)
        for (outcome, reason, is_draft, tries), group in alike.items():
            rows = SourcePage.objects.filter(pk__in=group)
            rows.update(outcome=outcome, reason=reason, is_draft=is_draft, tries=tries, upload=b"")
        self.source.total = self.source.pages.exclude(outcome=Outcome.LISTED).count()
        self.source.done = self.source.total - self.source.pages.filter(outcome=Outcome.PENDING).count()
        return Counter(page.outcome for page in pages)

    async def _finish(self) -> None:
        removals, shortfall = await database.blocking(self._articles.ending)
        for address in removals:
            await self._write(self._remove, address)
            self.counts[Outcome.REMOVED] += 1
        has_failures = await database.read(self.source.pages.filter(outcome=Outcome.FAILED).exists)
        await self._write(state=State.INCOMPLETE if shortfall or has_failures else State.DONE, note=shortfall)

    def _remove(self, address: str) -> None:
        self._articles.remove(address)
        page = SourcePage.at(self.source, address, outcome=Outcome.REMOVED, reason="It is no longer in the source.")
        if not self.source.pages.filter(digest=page.digest).update(outcome=Outcome.REMOVED):
            page.save()

    async def _write(self, work: Callable[..., T] | None = None, *arguments: Any, **changes: str) -> T:
        """Do the work and save the source's progress in one transaction, if this turn is still the source's."""

        def in_turn() -> Any:
            row = KnowledgeSource.objects.filter(pk=self.source.pk, turn=self.source.turn)
            if not row.update(advanced_at=timezone.now()):
                raise Superseded
            result = work(*arguments) if work else None
            progress = {name: getattr(self.source, name) for name in ("state", "note", "done", "total", "unanswered")}
            row.update(**progress | changes)
            return result

        result: T = await database.write(in_turn)
        vars(self.source).update(changes)
        self._advance(self.source)
        return result


def _outcome_of(page: SourcePage, error: Unreadable, is_expected: bool) -> Outcome:
    """A page is expected to give an article if it was chosen by hand, or has given one before."""
    if isinstance(error, Disallowed) or isinstance(error, Unrelated) and not is_expected:
        return Outcome.SKIPPED
    return Outcome.GONE if isinstance(error, Gone) and not page.is_sitemap else Outcome.FAILED
