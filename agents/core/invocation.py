"""One tool call on its way through the tool middleware."""

import dataclasses
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from pydantic import ValidationError
from pydantic_core import to_json

from agents.core.context import RunContext
from agents.core.messages import Outcome, ToolCall, ToolResult
from agents.core.tools import OutcomeUnknown, Refusal, Tool, Translatable

logger = logging.getLogger(__name__)

MAX_ARGUMENT_CHARACTERS = MAX_RESULT_CHARACTERS = 32_000
_SURROGATES = re.compile("[\ud800-\udfff]")
_NUL_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


class Consent(Struct, frozen=True):
    """The customer's confirmation of a call. The call runs only if its summary is still the one that they saw."""

    summary: str
    """What the customer was shown."""
    given_by: str


class Invocation(Struct, frozen=True):
    """One tool call, as tool middleware receives it and passes it on."""

    call: ToolCall
    tool: Tool | None
    """`None` if the model named a tool that it was not offered."""
    context: RunContext
    blocked: str = ""
    """Why the call must not run, if the loop already knows."""
    consent: Consent | None = None

    def with_arguments(self, **arguments: Any) -> "Invocation":
        """Return a copy in which these arguments are added or replaced."""
        changed = to_json({**self.call.parsed_arguments(), **arguments}).decode()
        return replace(self, call=replace(self.call, arguments=changed))

    def result(self, value: Any, outcome: Outcome = "ok", *, ends_turn: bool = False) -> ToolResult:
        """Make the call's result from `value`, encoded as JSON. With `ends_turn`, the model is not called again."""
        content = to_json(_without_surrogates(value), inf_nan_mode="null").decode()
        if len(content) > MAX_RESULT_CHARACTERS:
            raise ValueError(f"The result has {len(content):,} characters, over the {MAX_RESULT_CHARACTERS:,} allowed.")
        if "\\u0000" in content:
            content = _NUL_ESCAPE.sub("\\1\ufffd", content)
        return ToolResult(self.call, content, outcome, ends_turn)

    def error(self, outcome: Outcome, code: str, message: str = "", /, **details: Any) -> ToolResult:
        """Make a result that tells the model why the call did not succeed."""
        return self.result({"error": code, **({"message": message} if message else {}), **details}, outcome)


CallNext = Callable[[Invocation], Awaitable[ToolResult]]
"""Runs the remaining tool middleware and then the tool. A refusal or a failure comes back as a result."""
ToolMiddleware = Callable[[Invocation, CallNext], Awaitable[ToolResult]]
"""Wraps one tool call. It returns `await call_next(invocation)`, or answers itself with `invocation.result(value)`."""


def chain(middleware: Sequence[ToolMiddleware]) -> CallNext:
    """Join the middleware and the tool into one function. The first listed is the outermost.

    Each middleware gets a result from the next, never an exception.
    """
    call_next = _contained(_run_tool)
    for layer in reversed(middleware):
        call_next = _contained(layer, call_next)
    return call_next


def _contained(step: Callable[..., Awaitable[ToolResult]], *rest: CallNext) -> CallNext:
    """Wrap a step so that whatever it raises becomes a result that the model can read."""

    async def run(invocation: Invocation) -> ToolResult:
        try:
            result = await step(invocation, *rest)
            if not isinstance(result, ToolResult):
                raise TypeError(f"{step} must return a ToolResult, such as invocation.result(value).")
            return result
        except Refusal as refusal:
            translated = refusal.translatable.in_language(invocation.context.language) if refusal.translatable else ""
            refused = invocation.error("refused", refusal.code, refusal.message, **refusal.details)
            return replace(refused, for_customer=translated)
        except OutcomeUnknown:
            return invocation.error("failed", "outcome_unknown", "It isn't known whether that went through.")
        except Exception:
            logger.exception("The tool %r failed in run %s.", invocation.call.name, invocation.context.run_id)
            return invocation.error("failed", "tool_failed", "The tool failed.")

    return run


async def _run_tool(invocation: Invocation) -> ToolResult:
    tool, context = invocation.tool, invocation.context
    if tool is None:
        return invocation.error("unknown_tool", "tool_not_found", "That tool was not found among those offered.")
    if invocation.blocked:
        return invocation.error("invalid", "not_run", invocation.blocked)
    if len(invocation.call.arguments) > MAX_ARGUMENT_CHARACTERS and not tool.on_client:
        too_long = f"The arguments may have {MAX_ARGUMENT_CHARACTERS:,} characters."
        return invocation.error("invalid", "invalid_arguments", too_long)
    try:
        arguments = tool.validate(invocation.call.arguments)
    except ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[:5]
        faults = [f"{'.'.join(map(str, fault['loc']))[:80] or 'arguments'}: {fault['msg']}" for fault in first]
        return invocation.error("invalid", "invalid_arguments", "; ".join(faults))
    if tool.on_client:
        return invocation.result({}, "deferred")
    if context.sandbox_of and not tool.in_sandbox:
        raise Refusal("not_in_sandbox", "That can't be used in a test.")
    if invocation.consent:
        context = dataclasses.replace(context, confirmed=invocation.consent.summary)
    if tool.confirm:
        # Here, inside all middleware, so that none can change the arguments after the customer has seen them.
        summary = await tool.apply(tool.confirm, context, arguments)
        summary = summary.in_language(context.language) if isinstance(summary, Translatable) else str(summary)
        proposal = invocation.result({"summary": summary}, "pending")
        if invocation.consent is None:
            return proposal
        if invocation.consent.summary != proposal.value["summary"]:
            raise details_changed()
    if not tool.read_only:
        call_id = invocation.call.id
        context = dataclasses.replace(context, call_id=call_id, idempotency_key=f"{context.conversation_id}-{call_id}")
    return invocation.result(await tool.apply(tool.function, context, arguments))


def details_changed() -> Refusal:
    """The refusal of a confirmed call that would no longer do what the customer saw."""
    return Refusal("details_changed", "The details changed after they were shown, so nothing was done.")


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATES.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return [_without_surrogates(item) for item in value] if isinstance(value, list | tuple) else value
