"""Turns an agent's updates into events and stored messages, so that what is stored is what was seen."""

from time import perf_counter

from agents import core
from chatsite.tenants.journal import Journal
from chatsite.tenants.text import storable
from conversations.engine.events import TextDelta, ToolCalled
from conversations.engine.feed import Feed
from conversations.models import Message, Run


class Transcript:
    def __init__(self, run: Run, feed: Feed, journal: Journal) -> None:
        self._run, self._feed, self._journal = run, feed, journal
        self._started = perf_counter()
        self._pieces: list[str] = []
        self.first_token_ms: int | None = None
        self.texts: list[str] = []
        """Of each assistant message."""

    def add_text(self, delta: TextDelta) -> None:
        if not delta.text.isascii() or "\0" in delta.text:  # Middleware can write text too.
            delta = TextDelta(storable(delta.text))
        if self.first_token_ms is None:
            self.first_token_ms = round((perf_counter() - self._started) * 1000)
        self._pieces.append(delta.text)
        self._feed.publish(delta)

    def add_round(self, tool_round: core.ToolRound) -> None:
        self._store(core.Message("assistant", self._take_text(), tool_round.calls, replay=tool_round.replay))
        for call in tool_round.calls:
            if call.name in tool_round.offered:  # Any other name is the model's own text.
                self._feed.publish(ToolCalled(call.id, call.name, call.arguments))

    def add_result(self, result: core.ToolResult) -> None:
        self._store(result.message())

    def end(self) -> None:
        if (text := self._take_text()).strip():
            self._store(core.Message("assistant", text))

    def _take_text(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        self.texts.append(text)
        return text

    def _store(self, message: core.Message) -> None:
        self._journal.add(Message.of(self._run, message))
