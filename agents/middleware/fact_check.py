"""Withholds what the evidence does not support, and has the reply go on truthfully from there."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import cache, partial
from itertools import dropwhile

from agents.core import (
    Agent,
    AgentUpdate,
    Finish,
    Message,
    ProviderError,
    Runner,
    RunRequest,
    TextDelta,
    ToolResult,
    ToolRound,
)
from agents.core.history import NOTE_OPENING
from agents.facts.checker import Checker
from agents.facts.evidence.conversation import Evidence
from agents.facts.evidence.records import Fault
from agents.facts.gate import Gate
from agents.facts.reading.splitting import sentences_in
from agents.middleware.review import review
from agents.models import WithheldStatement
from agents.models.records import run_fields
from chatsite.lib import offload
from chatsite.lib.texts import Text, worded

# A customer can steer the draft that this quotes, so it is a message and no part of the instructions.
GO_ON = (
    f"{NOTE_OPENING} This sentence of your reply, and all after it, was withheld: "
    "“{sentence}” {reason} {truth}The customer has seen only what came before it. Go on from there in their language, "
    "without repeating yourself or mentioning this note. Use the tools if you need to, and state only what they return."
)
_BLOCK = re.compile(r"[ \t]*(?:(?:[-*+>]|#+|\d+[.)]) |\||```)")
"""The start of a list's item, a quotation, a heading, a table's row or a code block."""


async def check_facts(
    request: RunRequest, inner: Runner, reviewer: Agent | None = None
) -> AsyncGenerator[AgentUpdate, None]:
    """Agent middleware that passes a reply on until a sentence of it fails the check.

    The model is then told why, and goes on from the last good sentence. If it fails again, code says what is true.
    """
    turn = _Turn(request, reviewer)
    async with aclosing(turn.checked(inner, request)) as updates:
        async for update in updates:
            yield update
    if first := turn.fault:
        turn.record("retried")
        async with aclosing(turn.checked(inner, turn.request_to_go_on(first))) as updates:
            async for update in updates:
                yield update
        if turn.fault or not turn.has_gone_on:
            turn.record("rendered")
            yield TextDelta(turn.joined(turn.correction(turn.fault or first, first)))
            turn.finish = Finish("stop")
        turn.finish = Finish(turn.finish.reason)  # The message is of two drafts, so neither's replay fits it.
    yield turn.finish


class _Turn:
    """The fact check's state in one turn: the messages so far, and the gate for the one being written."""

    def __init__(self, request: RunRequest, reviewer: Agent | None) -> None:
        self._request, self._reviewer, self._messages = request, reviewer, list(request.messages)
        self._context, self._rounds = request.context, request.rounds_used
        self._evidence = cache(
            partial(Evidence, request.instructions, self._messages, request.tools, self._context.language)
        )
        self.finish = Finish()
        self._is_going_on = False
        self.has_gone_on = False
        """Whether the second draft has shown text or called a tool."""
        self._begin_message()

    @property
    def _is_at_the_cut(self) -> bool:
        return self._is_going_on and not self.has_gone_on

    @property
    def fault(self) -> Fault | None:
        return self._gate.fault

    def _begin_message(self) -> None:
        self._shown: list[str] = []
        self._checker = Checker(self._evidence, self._context.language, self._context.today)
        self._open_gate()

    def _open_gate(self) -> None:
        has_results = any(message.role == "tool" for message in self._messages)
        self._gate = Gate(self._checker.check, has_results=has_results, holds_all=self._is_going_on)

    async def checked(self, inner: Runner, request: RunRequest) -> AsyncGenerator[AgentUpdate, None]:
        """The model's updates, without its `Finish` and without the text from a fault on."""
        try:
            async with aclosing(inner.stream(request)) as updates:
                async for update in updates:
                    if type(update) is TextDelta:
                        if self._gate.add(update.text):
                            await offload.if_slow(self._context.tenant_id, self._gate.check)
                        if not self._reviewer and (text := self._show(self._gate.release())):
                            yield update if text == update.text else TextDelta(text)
                    elif type(update) is Finish:
                        self.finish = update
                    else:
                        for each in await self._passed_on(update):
                            yield each
        except ProviderError:
            if text := await self._rest():
                yield TextDelta(text)
            if self._is_at_the_cut:
                return  # Code can still say what is true. A model with nothing to add fails like this too.
            self.record("dropped")
            raise
        if text := await self._rest():
            yield TextDelta(text)

    async def _rest(self) -> str:
        """What is still held at the end of a message, as far as it passes."""
        gate = self._gate
        await offload.if_slow(self._context.tenant_id, gate.check, True)
        text = gate.release()
        if self._reviewer and text.strip():
            sentences = list(sentences_in(text))
            if found := await review(self._reviewer, self._request, self._messages, sentences):
                first, gate.fault = found
                text, gate.withheld = "".join(sentences[:first]), sentences[first].strip()
        return self._show(text)

    def _show(self, text: str) -> str:
        if text and self._is_at_the_cut:
            text = self._without_repetition(text)
            self.has_gone_on = bool(text)
        if text:
            self._shown.append(text)
        return text

    def _without_repetition(self, text: str) -> str:
        """Told to go on, a model may start its reply, or its last sentence, again."""
        shown = list(sentences_in("".join(self._shown)))
        seen = {"", *(sentence.strip() for sentence in shown)}
        text = "".join(dropwhile(lambda sentence: sentence.strip() in seen, sentences_in(text))).lstrip()
        if text and shown and not _ends_sentence(shown[-1]) and text.startswith(shown[-1].lstrip()):
            return text.removeprefix(shown[-1].lstrip())
        return text and self.joined(text)

    def joined(self, text: str) -> str:
        """The text with what sets it off from the words that the customer has seen."""
        shown = "".join(self._shown)
        if not shown.strip():
            return text
        is_block, was_block = _BLOCK.match(text), _BLOCK.match(shown.rstrip().rpartition("\n")[2])
        if is_block or was_block and shown.endswith("\n"):
            breaks = (1 if is_block and was_block else 2) - shown[len(shown.rstrip()) :].count("\n")
            return ("" if _ends_sentence(shown) else "…") + "\n" * breaks + text
        space = "" if shown[-1].isspace() else " "
        is_cut_off = not _ends_sentence(shown) and not text[0].islower()
        return f"{'… ' if is_cut_off else space}{text}"

    async def _passed_on(self, update: AgentUpdate) -> list[AgentUpdate]:
        """Take note of an update that is not text, and return the updates to yield for it."""
        if type(update) is ToolResult:
            self._messages.append(update.message())
            self._evidence.cache_clear()
            self._open_gate()
        if type(update) is not ToolRound:
            return [update]
        rest = await self._rest()
        self.record("dropped")  # The model has gone to its tools, and will answer from them.
        shown = "".join(self._shown)
        if shown.strip() and not shown.endswith("\n\n") and (self.fault or self._is_at_the_cut):
            is_whole = _ends_sentence(shown) and not shown.rstrip().endswith((",", ":"))
            rest += "\n\n" if is_whole else "…\n\n"
        self.has_gone_on = self._is_going_on
        self._messages.append(Message("assistant", shown, update.calls, replay=update.replay))
        self._rounds += 1
        self._begin_message()
        return [TextDelta(rest), update] if rest else [update]

    def request_to_go_on(self, fault: Fault) -> RunRequest:
        truth = f"The truth: {fault.truth} " if fault.truth else ""
        told = GO_ON.format(sentence=self._gate.withheld[:600], reason=fault.reason, truth=truth)
        note = Message("user", told, is_note=True)
        shown = [Message("assistant", text)] if (text := "".join(self._shown).strip()) else []
        self._is_going_on = True
        self._open_gate()
        return self._request.replace(messages=(*self._messages, *shown, note), rounds_used=self._rounds + 1)

    def correction(self, fault: Fault, first: Fault) -> str:
        """The one fact that bears on the fault, or else an admission, in the customer's language."""
        earlier = "" if self.has_gone_on else first.truth  # It may have been said since, or a tool may have changed it.
        admission = Text("facts.no_promise" if fault.kind == "promise" else "facts.unconfirmed")
        return worded(fault.truth or earlier or admission, self._context.language)

    def record(self, remedy: str) -> None:
        """Store the withheld sentence for staff, with what was done about it."""
        context, fault = self._context, self.fault
        if context.state.journal and fault:
            context.state.count(withheld=1)
            fields = {"text": self._gate.withheld, "kind": fault.kind, "reason": fault.reason, "remedy": remedy}
            context.state.journal.add(WithheldStatement(**run_fields(context), **fields))


def _ends_sentence(text: str) -> bool:
    """A comma or a colon ends a lead-in such as "Good news:", after which any sentence can follow."""
    return text.endswith("\n") or not text.rstrip(" *_\"”')")[-1:].isalnum()
