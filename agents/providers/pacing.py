"""Turning a model's response into updates. Under load, a fast model's tokens are relayed a few at a time.

Each trip from the model's socket to the customer's costs the same however much text it carries. A quiet server
relays every token at once, and no stream's first tokens ever wait.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from time import monotonic
from typing import Protocol, Self

from agents.core import ProviderError, TextDelta, Update
from agents.providers.framing import END_OF_STREAM, Events, Lines

BUSY_STREAMS = 20
SECONDS_PER_STREAM = 0.002
LONGEST_PAUSE = 0.1
PROMPT_READS = 3
"""No pause comes before this many reads, so that a reply begins at once."""


class Reader(Protocol):
    """Translates one response from a provider's wire format."""

    def read(self, event: bytes, /) -> list[Update]: ...

    def finish(self) -> list[Update]: ...


async def paced_updates(
    response: AbstractAsyncContextManager[AsyncIterable[bytes]], framing: Events | Lines, reader: Reader
) -> AsyncGenerator[Update, None]:
    """Open the response, cut its bytes into events and yield what the reader makes of them.

    A provider's `stream` returns this generator itself, since wrapping it in another would add to each token's cost.
    """
    async with response as received:
        with Pacer() as pacer:
            async for data in received:
                for update in pacer.read(reader.read, framing.feed(data)):
                    yield update
                if pause := pacer.pause():
                    await asyncio.sleep(pause)
    for update in [*pacer.read(reader.read, framing.feed(END_OF_STREAM)), *reader.finish()]:
        yield update


class Pacer:
    """Decides when one stream waits for tokens to gather. `streams` counts those that are open in this process."""

    streams = 0

    def __init__(self) -> None:
        self._reads, self._listening_since = 0, 0.0
        self._paused = False

    def __enter__(self) -> Self:
        Pacer.streams += 1
        return self

    def __exit__(self, *exception: object) -> None:
        Pacer.streams -= 1

    def pause(self) -> float:
        """Return the seconds to wait after a read. It is 0 under light load, and for a model that is slow anyway."""
        self._reads += 1
        if Pacer.streams < BUSY_STREAMS or self._reads < PROMPT_READS:
            self._paused = False
            return 0
        seconds, now = min(Pacer.streams * SECONDS_PER_STREAM, LONGEST_PAUSE), monotonic()
        self._paused = now - self._listening_since < seconds
        self._listening_since = now + seconds * self._paused
        return seconds * self._paused

    def read(self, parse: Callable[[bytes], list[Update]], events: list[bytes]) -> Iterator[Update]:
        """The updates in one read's events, with text that was left to gather joined up."""
        text = ""
        try:
            for event in events:
                for update in parse(event):
                    if self._paused and type(update) is TextDelta:
                        text += update.text
                        continue
                    if text:
                        yield TextDelta(text)
                        text = ""
                    yield update
        except ProviderError:
            yield from [TextDelta(text)] if text else []
            raise
        if text:
            yield TextDelta(text)
