"""Withholds what the tools' results do not support, and gives the customer a true answer in its place."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import cache, partial
from typing import TypeVar

import msgspec

from agents.core import (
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
from agents.facts.evidence import Evidence
from agents.facts.gate import Gate
from agents.facts.records import Fault
from agents.facts.wording import wording
from agents.models import WithheldStatement
from agents.models.records import run_fields
from chatsite.lib import offload

T = TypeVar("T")

# It quotes nothing of the draft, since a customer can steer that text and this joins the instructions.
RETRY_NOTE = (
    "\n\nYour last draft was withheld for an unsupported statement of this kind: {kind}. Answer again. Look things up "
    "with the tools, state only what they return, and never say that something was done unless a tool did it."
)
_MODELS_OWN_ERRORS = ("invalid_arguments", "not_run", "tool_not_found")


async def check_facts(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    """Agent middleware that passes a reply on until a sentence of it fails the check.

    The rest is then withheld. In its place the customer gets the tools' own descriptions of their results or, if there
    are none or the reply claimed an action, a second answer from the model.
    """
    turn = _Turn(request)
    try:
        async with aclosing(inner.stream(request)) as updates:
            async for update in updates:
                if type(update) is not TextDelta:
                    for each in await turn.pass_on(update):
                        yield each
                    continue
                # This is `turn.through_gate`, written out to spare each token a coroutine.
                if (text := turn.gate.attempt(turn.gate.feed, update.text)) is None:
                    text = await offload.in_thread(request.context.tenant_id, turn.gate.feed, update.text)
                if text:
                    turn.said.append(text)
                    yield update if text == update.text else TextDelta(text)
    except ProviderError:
        if text := await turn.through_gate(turn.gate.finish):
            yield TextDelta(text)
        turn.record("dropped")
        raise
    if text := await turn.through_gate(turn.gate.finish):
        turn.said.append(text)
        yield TextDelta(text)
    if not (fault := turn.gate.fault):
        yield turn.finish
        return

    rendered, lead_in = await turn.rendered(), turn.lead_in()
    if rendered and fault.kind != "action":
        turn.record("rendered")
        yield TextDelta(lead_in + rendered)
    else:
        turn.record("retried")
        async with aclosing(_retry(turn, inner, fault, lead_in)) as updates:
            async for update in updates:
                yield update
    is_paused = turn.finish.reason in ("approval_required", "tool_calls")
    yield turn.finish if is_paused else Finish("stop", replay=turn.finish.replay)


async def _retry(turn: "_Turn", inner: Runner, fault: Fault, lead_in: str) -> AsyncGenerator[AgentUpdate, None]:
    """Ask the model again, and show nothing of its answer until all of it has passed."""
    request = turn.request.replace(
        instructions=turn.request.instructions + RETRY_NOTE.format(kind=fault.kind),
        messages=tuple(turn.messages),
        rounds_used=turn.rounds + 1,
    )
    turn.begin_message()
    async with aclosing(inner.stream(request)) as updates:
        async for update in updates:
            if type(update) is TextDelta:
                turn.said.append(await turn.through_gate(turn.gate.feed, update.text))
            else:
                for each in await turn.pass_on(update):
                    if type(each) is ToolRound and lead_in:
                        yield TextDelta(lead_in)
                        lead_in = ""
                    if type(each) is not TextDelta:
                        yield each
    text = "".join(turn.said) + await turn.through_gate(turn.gate.finish)
    if turn.gate.fault:
        turn.record("rendered")
        replies = wording().replies
        did_nothing = fault.kind == "action" and not (await turn.with_messages(turn.evidence)).completed_actions
        parts = [replies["nothing_done"] if did_nothing else "", await turn.rendered()]
        text = "\n\n".join(filter(None, parts)) or replies["unverified"]
    if text:
        yield TextDelta(lead_in + text)


class _Turn:
    """The fact check's state in one turn: the messages so far, and the gate for the one being written."""

    def __init__(self, request: RunRequest) -> None:
        self.request, self.messages = request, list(request.messages)
        # Read only when a reply first says something that can be checked.
        self.evidence = cache(partial(Evidence, request.instructions, self.messages, request.tools, wording()))
        self.rounds, self.finish = request.rounds_used, Finish()
        self._question = next((m.text for m in reversed(request.messages) if m.role == "user"), "")
        self.begin_message()

    def begin_message(self) -> None:
        self.gate = Gate(wording(), self.evidence, self._question, self.request.context.today)
        self.said: list[str] = []

    async def through_gate(self, step: Callable[..., str], *text: str) -> str:
        """Run a step of the gate here, or in a thread if it proves slow, and return the text that it releases."""
        if (released := self.gate.attempt(step, *text)) is None:
            return await offload.in_thread(self.request.context.tenant_id, step, *text)
        return released

    async def with_messages(self, work: Callable[[], T]) -> T:
        """Run work that reads all the messages, in a thread if they are long."""
        size = sum(len(message.text) for message in self.messages)
        return await offload.if_long(self.request.context.tenant_id, size, work)

    async def pass_on(self, update: AgentUpdate) -> list[AgentUpdate]:
        """Take note of an update that is not text, and return the updates to yield for it. `Finish` is held back."""
        if type(update) is Finish:
            self.finish = update
            return []
        self.evidence.cache_clear()
        if type(update) is ToolResult:
            self.messages.append(update.message())
        if type(update) is not ToolRound:
            return [update]
        rest = await self.through_gate(self.gate.finish)
        if self.gate.fault:  # The model has gone to its tools, and will answer from them.
            self.record("dropped")
            rest = "…\n\n" if self.gate.sent else ""
        self.messages.append(Message("assistant", "".join(self.said) + rest, update.calls, replay=update.replay))
        self.rounds += 1
        self.begin_message()
        return [TextDelta(rest), update] if rest else [update]

    def lead_in(self) -> str:
        """Return the words that introduce a correction, or nothing if the customer saw none of the faulty answer."""
        if not "".join(self.said).strip():
            return ""
        return f"{'…' if self.gate.sentence[: self.gate.sent].strip() else ''}\n\n{wording().replies['correction']} "

    async def rendered(self) -> str:
        """This turn's results, in the words of their own tools."""
        return await self.with_messages(self._described)

    def _described(self) -> str:
        describers = {tool.name: tool.describe for tool in self.request.tools}
        start = max((index for index, message in enumerate(self.messages) if message.role == "user"), default=0)
        texts: list[str] = []
        for message in self.messages[start:]:
            if message.role != "tool" or message.hearsay or message.tool not in describers:
                continue
            value = msgspec.json.decode(message.text)
            if isinstance(value, dict) and "error" in value:
                texts += [] if value["error"] in _MODELS_OWN_ERRORS else [str(value.get("message", ""))]
            elif describe := describers[message.tool]:
                texts.append(str(describe(value)))
        return "\n\n".join(dict.fromkeys(filter(None, texts)))

    def record(self, remedy: str) -> None:
        """Store the withheld sentence for staff, with what was done about it."""
        context, fault = self.request.context, self.gate.fault
        if context.state.journal and fault:
            context.state.count(withheld=1)
            statement = self.gate.sentence.strip()
            context.state.journal.add(
                WithheldStatement(
                    **run_fields(context), text=statement, kind=fault.kind, reason=fault.reason, remedy=remedy
                )
            )
