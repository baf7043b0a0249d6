"""A run's events as a task's stream."""

from collections.abc import Sequence
from typing import Any

import msgspec

from conversations.engine.turns.events import ApprovalAsked, Card, Done, Event, Failed, TextDelta
from conversations.models import Run
from conversations.protocols.a2a import tasks
from conversations.protocols.shared import http, rpc

_STATES = {"approval_required": tasks.INPUT_REQUIRED, "stopped": tasks.CANCELED}


class TaskStream:
    """Translates a run's events into A2A frames.

    The last chunk must be marked and no part may be empty, so after the first word one piece is always held back.
    """

    def __init__(
        self,
        request_id: rpc.Id,
        writer: tasks.TaskWriter,
        run: Run,
        *,
        earlier_artifacts: Sequence[dict[str, Any]] = (),
        past: Sequence[Event] = (),
        opens: bool = True,
    ) -> None:
        self._request_id, self._writer, self._run = request_id, writer, run
        self._sent: list[str] = []
        self._held = ""
        self._notices: list[Event] = []
        self._cards: list[msgspec.Raw] = []
        self._accepts_data = tasks.Echo.of(run).accepts_data
        self._around_text = self._chunk("\0", append=True).rpartition(http.encode("\0"))[::2]
        self._opening, self._to_skip = b"", 0
        past = [event for event in past if not isinstance(event, (Done, Failed))]
        for event in past:
            self(event)
        so_far = tasks.artifacts_in(run, "".join(self._sent), self._cards)
        task = writer.task(writer.status(tasks.WORKING, run), artifacts=[*earlier_artifacts, *so_far])
        self._opening, self._to_skip = self._frame(task=task) * opens, len(past)

    def __call__(self, event: Event) -> bytes:
        opening, self._opening = self._opening, b""
        if self._to_skip:
            self._to_skip -= 1
            return opening
        if type(event) is TextDelta:
            return opening + self._text(event.text)
        if isinstance(event, Card):
            return opening + self._card(event.data)
        if isinstance(event, (ApprovalAsked, Failed)):
            self._notices.append(event)
        if not isinstance(event, (Done, Failed)):
            return opening
        last = self._chunk(self._held, append=bool(self._sent), lastChunk=True) if self._held.strip() else b""
        state = _STATES.get(event.finish_reason, tasks.COMPLETED) if isinstance(event, Done) else tasks.FAILED
        status = self._writer.status(state, self._run, self._notices)
        metadata = {} if self._accepts_data else tasks.card_metadata(self._cards)
        return opening + last + self._frame(statusUpdate={**self._writer.ids, "status": status, **metadata})

    def _card(self, card: msgspec.Raw) -> bytes:
        self._cards.append(card)
        if not self._accepts_data:
            return b""
        artifact = tasks.card_artifact(self._run, len(self._cards), card)
        return self._frame(artifactUpdate={**self._writer.ids, "artifact": artifact, "lastChunk": True})

    def _text(self, text: str) -> bytes:
        if self._sent:
            if text.isspace() or not self._held or self._held.isspace():
                self._held += text
                return b""
            self._sent.append(ready := self._held)
            self._held = text
            return self._around_text[0] + http.encode(ready) + self._around_text[1]
        text = self._held + text
        head = text.rstrip().rpartition(" ")[0]
        ready = head if head.strip() else text if text.strip() else ""
        self._held = text[len(ready) :]
        if not ready:
            return b""
        self._sent.append(ready)
        return self._chunk(ready, append=False)

    def _chunk(self, text: str, **flags: bool) -> bytes:
        return self._frame(artifactUpdate={**self._writer.ids, "artifact": tasks.artifact(self._run, text), **flags})

    def _frame(self, **result: Any) -> bytes:
        return http.frame(rpc.reply(self._request_id, result))
