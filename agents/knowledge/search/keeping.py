"""The indexes that a process keeps, one for each tenant, and how they are built without holding up any chat."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from weakref import WeakValueDictionary

from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Child, Limits, Refused
from chatsite.tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

SEARCHES_AT_ONCE = 2
RETRY_SECONDS = 60


class Index(Protocol):
    @property
    def size(self) -> int:
        """How many entries it has."""


T = TypeVar("T")
IndexT = TypeVar("IndexT", bound=Index)

Builder = Callable[[IndexT | None], AsyncIterator[IndexT]]
"""Given the outdated index, if any, it yields the new one as soon as that can be searched, and may then improve it."""

_indexers = ThreadPoolExecutor(3, "indexing")
_searching: WeakValueDictionary[int, asyncio.Semaphore] = WeakValueDictionary()


class _Build(NamedTuple):
    version: object
    task: asyncio.Task[None]

    @property
    def was_interrupted(self) -> bool:
        """Whether it failed for a passing reason, such as a database that was down."""
        return self.task.cancelled() or not isinstance(self.task.exception(), Refused | None)


class Indexes(Generic[IndexT]):
    """A tenant has one build at a time. Beyond `kept_entries` in all, the indexes used longest ago are dropped."""

    def __init__(self, subject: str, kept_entries: int) -> None:
        self._subject, self._kept_entries = subject, kept_entries
        self._indexes: OrderedDict[int, IndexT] = OrderedDict()
        self._builds: dict[int, _Build] = {}

    def __contains__(self, tenant_id: int) -> bool:
        return tenant_id in self._indexes

    def start(self, tenant_id: int, version: object, builder: Builder[IndexT]) -> bool:
        """Begin to build this version, unless that is over or a build is running. Return whether one was begun."""
        build = self._builds.get(tenant_id)
        if build and (not build.task.done() or self.is_settled(tenant_id, version)):
            return False
        task = asyncio.get_running_loop().create_task(self._build(tenant_id, builder), context=Context())
        self._builds[tenant_id] = _Build(version, task)
        return True

    async def get(
        self, tenant_id: int, version: object, builder: Builder[IndexT], wait_seconds: float | None
    ) -> IndexT:
        """The tenant's index. If building this version takes longer than `wait_seconds`, it may be an outdated one."""
        is_new = self.start(tenant_id, version, builder)
        build = self._builds[tenant_id]
        if is_new:
            await asyncio.wait([build.task], timeout=wait_seconds)
        while tenant_id not in self._indexes:
            if build.task.done():
                build.task.result()
                return await self.get(tenant_id, version, builder, wait_seconds)  # It has been dropped already.
            await asyncio.wait([build.task], timeout=0.05)
        self._indexes.move_to_end(tenant_id)
        return self._indexes[tenant_id]

    async def newer(
        self, tenant_id: int, version: object, builder: Builder[IndexT], outdated: IndexT, wait_seconds: float
    ) -> IndexT:
        """Wait for an index to replace `outdated`, or return that if none is due or it takes too long."""
        deadline = asyncio.get_running_loop().time() + wait_seconds
        while (index := await self.get(tenant_id, version, builder, 0.05)) is outdated:
            if self.is_settled(tenant_id, version) or asyncio.get_running_loop().time() > deadline:
                break
            await asyncio.sleep(0.05)
        return index

    def is_settled(self, tenant_id: int, version: object) -> bool:
        """Whether the tenant has an index, and the building of this version is over."""
        build = self._builds.get(tenant_id)
        if build is None or tenant_id not in self._indexes:
            return False
        return build.version == version and build.task.done() and not build.was_interrupted

    def outdate(self, tenant_id: int) -> None:
        """Have the next search build the index again, although its version is the same."""
        if build := self._builds.get(tenant_id):
            self._builds[tenant_id] = build._replace(version=None)

    def retry_later(self, tenant_id: int) -> None:
        asyncio.get_running_loop().call_later(RETRY_SECONDS, self._builds.pop, tenant_id, None)

    async def _build(self, tenant_id: int, builder: Builder[IndexT]) -> None:
        indexes = self._indexes
        with tenant_scope(tenant_id):
            try:
                async for index in builder(indexes.get(tenant_id)):
                    indexes[tenant_id] = index
                    while len(indexes) > 1 and sum(each.size + 100 for each in indexes.values()) > self._kept_entries:
                        del indexes[next(other for other in indexes if other != tenant_id)]
            except Refused as refusal:
                logger.error("The %s of tenant %s could not be indexed: %s", self._subject, tenant_id, refusal)
                self.retry_later(tenant_id)
                raise


def limits_for(entries: int) -> Limits:
    return Limits(megabytes=1024 + entries // 10, seconds=30 + entries // 100)


async def made(make: Callable[[Any], T], entries: Sequence[Any], *, is_large: bool) -> T:
    """Call `make`, in a child process if there is much to do. A thread would hold the GIL, and stall every chat."""
    if not is_large:
        return await database.blocking(make, entries)

    def in_child() -> T:
        with Child() as child:
            return child.call(limits_for(len(entries)), make, entries)

    return await asyncio.get_running_loop().run_in_executor(_indexers, in_child)


async def on_a_thread(tenant_id: int, search: Callable[..., T], *arguments: Any) -> T:
    """Run a search. All tenants share the threads, so each may use only a few at once."""
    async with _searching.setdefault(tenant_id, asyncio.Semaphore(SEARCHES_AT_ONCE)):
        return await database.blocking(search, *arguments)
