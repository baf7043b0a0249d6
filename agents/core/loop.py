"""The bounded tool loop."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from time import perf_counter

from msgspec.structs import replace

from agents.core.client import ChatClient, ChatRequest
from agents.core.deltas import Deltas
from agents.core.errors import ProviderError
from agents.core.invocation import CallNext, Invocation
from agents.core.messages import Message, Outcome, ToolCall, new_call_id
from agents.core.tools import Tool
from agents.core.updates import AgentUpdate, Finish, FinishReason, Reply, TextDelta, ToolRound

MAX_CALLS_PER_ROUND = 10
MAX_TURN_CHARACTERS = 300_000
"""Once a turn's rounds have added this much to the prompt, the next is its last."""
BUSY_SECONDS, UPDATE_SECONDS = 0.003, 0.00001
"""A reply that has arrived is read without waiting, so other tasks are let in after this much work on its updates."""
GAVE_UP = "Sorry, I couldn't complete that. Please try asking in another way."

_PAUSES: dict[Outcome, FinishReason] = {"pending": "approval_required", "deferred": "tool_calls"}


@dataclass(frozen=True)
class Limits:
    """How far one turn may go. Past a limit on tools, the model must answer without them."""

    tool_rounds: int = 4
    """How many times the model may call tools and be asked again."""
    tool_failures: int = 2
    """Calls in a row that crashed, had invalid arguments or named no offered tool. A refusal is not one."""
    history_messages: int = 20
    """How many of the latest messages the model is given, in whole turns."""


async def run_loop(
    request: ChatRequest, client: ChatClient, invoke: CallNext, limits: Limits, rounds: int
) -> AsyncGenerator[AgentUpdate, None]:
    """Ask the model, run the tools that it calls, and repeat until it answers or a call must wait for the client.

    Past a limit the model is asked once more, without tools, so that the customer still gets an answer. `rounds` is how
    many the turn has used already.
    """
    failures, added, deltas, busy = 0, 0, Deltas(), 0.0
    while True:
        last_round = rounds >= limits.tool_rounds or failures >= limits.tool_failures or added > MAX_TURN_CHARACTERS
        if last_round:
            request = request.replace(tools=())
        reply = Reply()
        try:
            async with aclosing(client.stream(request)) as updates:
                async for update in updates:
                    reply.add(update)
                    busy += UPDATE_SECONDS
                    if busy > BUSY_SECONDS:
                        busy = await asyncio.sleep(0, result=0.0)
                    for delta in deltas.add(update) if type(update) is TextDelta else ():
                        began = perf_counter()
                        yield delta
                        if (busy := busy + perf_counter() - began) > BUSY_SECONDS:
                            busy = await asyncio.sleep(0, result=0.0)
        except ProviderError:
            for delta in deltas.flush():  # The customer keeps all that arrived before the failure.
                yield delta
            raise
        for delta in deltas.flush():
            yield delta
        if not reply.calls:
            reason = "stop" if reply.finish.reason == "tool_calls" else reply.finish.reason
            yield Finish(reason, replay=reply.finish.replay)
            return

        if (text := reply.text) and not text[-1].isspace():
            text += "\n\n"  # Keeps it apart from the text of the next round.
            yield TextDelta("\n\n")
        offered = {tool.name: tool for tool in request.tools}
        calls = _own_calls(reply.calls, offered)
        yield ToolRound(calls, frozenset(offered), reply.finish.replay)

        messages = [*request.messages, Message("assistant", text, calls, replay=reply.finish.replay)]
        blocked = "The call was cut off." if reply.finish.reason in ("length", "content_filter") else ""
        ending: FinishReason | None = None
        for call in calls:
            if call.on_client and ending == "approval_required":
                blocked = "Call it again once the customer has decided."
            result = replace(
                await invoke(Invocation(call, offered.get(call.name), request.context, blocked)), call=call
            )
            yield result
            messages.append(result.message())
            failures = failures + 1 if result.has_failed else 0
            if result.ends_turn:
                ending, blocked = "stop", "The turn ended before this call."
            ending = ending or _PAUSES.get(result.outcome)
        if ending:
            yield Finish(ending)
            return
        if last_round:
            yield TextDelta(GAVE_UP)
            yield Finish("tool_limit")
            return
        rounds += 1
        added += sum(_characters(message) for message in messages[len(request.messages) :])
        request = request.replace(messages=tuple(messages))


def _characters(message: Message) -> int:
    return len(message.text) + sum(len(call.arguments) for call in message.calls)


def _own_calls(calls: list[ToolCall], offered: dict[str, Tool]) -> tuple[ToolCall, ...]:
    """Give the calls ids of ours, since a provider's can repeat, and put those that the client runs last.

    Identical calls that need confirmation are merged, so that the customer is not asked the same thing twice.
    """
    own: dict[object, ToolCall] = {}
    for position, call in enumerate(calls[:MAX_CALLS_PER_ROUND]):
        tool = offered.get(call.name)
        identity = (call.name, call.arguments) if tool and tool.confirm else position
        own.setdefault(identity, replace(call, id=new_call_id(), on_client=bool(tool and tool.on_client)))
    return tuple(sorted(own.values(), key=lambda call: call.on_client))
