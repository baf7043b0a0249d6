"""Turns an agent's updates into events and stored messages, so that what is stored is what was seen."""

from time import perf_counter

from agents import core
from agents.core.messages import Replay
from chatsite.lib.text import storable
from chatsite.tenants.storage.journal import Journal
from conversations.engine.runs.cards import Cards
from conversations.engine.runs.feed import Feed
from conversations.engine.turns import approvals
from conversations.engine.turns.events import ClientCall, Event, TextDelta, ToolCalled, ToolReturned
from conversations.models import Message, Run

_NOT_RUN = '{"error":"not_run","message":"The turn ended before this call ran."}'


class Transcript:
    """Publishes each update to the run's feed, and queues the messages that they make up in its journal."""

    def __init__(self, run: Run, feed: Feed, journal: Journal) -> None:
        self._run, self._feed, self._journal = run, feed, journal
        self._started = perf_counter()
        self._pieces: list[str] = []
        self._announced: set[str] = set()
        self._paused: list[core.ToolResult] = []
        self._cards = Cards()
        self.replay: Replay | None = None
        """What the model wants sent back with its last message."""
        self.first_token_ms: int | None = None
        self.texts: list[str] = []
        """The text of each assistant message, as the customer received it."""

    def add_text(self, delta: TextDelta) -> None:
        if not delta.text.isascii() or "\0" in delta.text:  # Middleware can write text too.
            delta = TextDelta(storable(delta.text))
        if self.first_token_ms is None:
            self.first_token_ms = round((perf_counter() - self._started) * 1000)
        self._pieces.append(delta.text)
        self._feed.publish(delta)

    def add_aside(self, text: str) -> None:
        """Show and store a text of our own, which the model is not to see."""
        self._journal.add(Message.within(self._run, role=Message.Role.ASSISTANT, text=text, hidden_from_model=True))
        self._feed.publish(TextDelta(f"{text}\n\n"))

    def add_round(self, tool_round: core.ToolRound) -> None:
        self._store(core.Message("assistant", self._take_text(), tool_round.calls, replay=tool_round.replay))
        for call in tool_round.calls:
            if call.name in tool_round.offered and not call.on_client:  # Any other name is the model's own text.
                self._announced.add(call.id)
                self._feed.publish(ToolCalled(call.id, call.name, call.arguments))

    def add_result(self, result: core.ToolResult) -> None:
        if result.outcome in ("pending", "deferred"):
            self._paused.append(result)
            return
        self._store(result.message())
        if result.call.id in self._announced:
            self._feed.publish(ToolReturned(result.call.id, result.content))

    def add_cards(self, result: core.ToolResult, tool: core.Tool | None) -> None:
        for card in self._cards.new_in(result, tool):
            self._feed.publish(card)

    def end(self, finish_reason: str, approval_minutes: int) -> list[Event]:
        """Queue the last message, and return the events that ask the client for a confirmation or a tool's result.

        They must not be published before the run is saved.
        """
        if (text := self._take_text()).strip():
            self._store(core.Message("assistant", text, replay=self.replay))
        requests: list[Event] = []
        for result in self._paused:
            call = result.call
            if (result.outcome, finish_reason) == ("pending", "approval_required"):
                requests.append(approvals.ask(self._run, result, approval_minutes, self._journal, self._cards.take()))
            elif (result.outcome, finish_reason) == ("deferred", "tool_calls"):
                requests.append(ClientCall(call.id, call.name, call.arguments))
            else:
                self._store(core.ToolResult(call, _NOT_RUN).message())
        if cards := self._cards.take():  # Nothing was said after them.
            self._journal.add(
                Message.within(self._run, role=Message.Role.ASSISTANT, cards=cards, hidden_from_model=True)
            )
        return requests

    def _take_text(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        self.texts.append(text)
        return text

    def _store(self, message: core.Message) -> None:
        is_shown = message.role == "assistant" and message.text
        self._journal.add(Message.of(self._run, message, self._cards.take() if is_shown else ""))
