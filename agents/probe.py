"""Tries a model and says, in plain words, what works."""

import asyncio
import time
from contextlib import aclosing
from typing import Annotated, NamedTuple

from agents.core import (
    ChatOptions,
    ChatRequest,
    Message,
    ModelMisconfigured,
    ModelSpec,
    ProviderError,
    Reply,
    RunContext,
    TextDelta,
    complete,
    tool,
    wrap,
)
from agents.core.errors import ModelTimeout
from agents.middleware.budget import record_usage
from agents.middleware.fallback import retry_and_fall_back
from agents.middleware.watchdog import watch_provider
from agents.middleware.window import fit_window
from agents.providers import health
from agents.providers.routing import ProviderRouter, provider_for
from agents.usage.caps import CapReached
from agents.usage.metering import TESTS, errand
from agents.usage.prices import priced
from chatsite.runtime import database

plain_client = wrap(ProviderRouter(), retry_and_fall_back, fit_window, record_usage, watch_provider)
_SYSTEM = Message("system", "You are a shop's support assistant. Use the tools for order questions.")
_CALL_MARKUP = ("<tool_call", "<function", "[TOOL_CALLS]", '"arguments"', '"parameters"', "get_order_status")


class Finding(NamedTuple):
    """The outcome of one test of a model, with a sentence that describes it."""

    works: bool
    text: str


@tool(read_only=True)
def get_order_status(order_number: Annotated[str, "The order's number."]) -> dict[str, str]:
    """Get the status of one order."""
    return {"order_number": order_number, "status": "shipped"}


async def probe(spec: ModelSpec, tenant_id: int | None = None) -> list[Finding]:
    """Test streaming and tool calling with three small calls on made-up data. The tenant pays for them."""
    try:
        await asyncio.to_thread(provider_for, spec)
    except ModelMisconfigured as error:
        return [Finding(False, f"The settings cannot work. {error}")]
    spec = await asyncio.to_thread(priced, spec)
    async with errand(tenant_id, TESTS) as context:
        findings = await _run_checks(spec, context)
    if tenant_id and all(finding.works for finding in findings):
        await database.write(health.model_passed_test, tenant_id, spec)
    return findings


async def _run_checks(spec: ModelSpec, context: RunContext) -> list[Finding]:
    request = ChatRequest((), spec, options=ChatOptions(0.2, 200), context=context)
    findings: list[Finding] = []
    for subject, check in (("The model did not answer", _check_streaming), ("Tool calling fails", _check_tools)):
        try:
            async with asyncio.timeout(spec.timeout_seconds * 5):
                findings.append(await check(request))
        except CapReached as refusal:
            return [*findings, Finding(False, f"Not tested. {refusal}")]
        except (ModelTimeout, TimeoutError) as error:
            advice = "A local model may still be loading: try again, or raise its timeout."
            return [*findings, Finding(False, f"{subject}. {str(error) or 'It took too long.'} {advice}")]
        except ProviderError as error:
            return [*findings, Finding(False, f"{subject}. {error}")]
    return findings


async def _check_streaming(request: ChatRequest) -> Finding:
    started, arrivals = time.perf_counter(), []
    question = Message("user", "Hello! Please greet me in two short sentences.")
    async with aclosing(plain_client.stream(request.replace(messages=(_SYSTEM, question)))) as updates:
        async for update in updates:
            if isinstance(update, TextDelta):
                arrivals.append(time.perf_counter() - started)
    if len(arrivals) < 2:
        return Finding(False, "Streaming does not work: the answer came in one piece, so customers will wait for it.")
    return Finding(True, f"Streaming works: {len(arrivals)} pieces, the first after {arrivals[0]:.2f} s.")


async def _check_tools(request: ChatRequest) -> Finding:
    request = request.replace(messages=(_SYSTEM, Message("user", "Where is ORD-1001?")), tools=(get_order_status,))
    reply = await complete(plain_client, request)
    if fault := _fault_in(reply):
        return Finding(False, f"Tool calling does not work: {fault}")
    call = reply.calls[0]
    result = Message("tool", '{"order_number":"ORD-1001","status":"shipped"}', call_id=call.id, tool=call.name)
    asked = Message("assistant", reply.text, (call,), replay=reply.finish.replay)
    answer = await complete(plain_client, request.replace(messages=(*request.messages, asked, result)))
    if not any(word in answer.text.lower() for word in ("ship", "on its way", "dispatched")):
        return Finding(False, "Tool calling half works: the model called the tool, but did not answer from its result.")
    return Finding(True, "Tool calling works: the model called the tool and answered from its result.")


def _fault_in(reply: Reply) -> str:
    if not reply.calls and any(markup in reply.text for markup in _CALL_MARKUP):
        return "the call came as ordinary text. The server needs a tool-call parser or template for this model."
    if not reply.calls:
        return "the model answered without calling the tool. Choose a model that supports tools."
    call = reply.calls[0]
    if call.name != get_order_status.name or "1001" not in str(call.parsed_arguments().get("order_number")):
        return "the model called a wrong tool, or gave wrong arguments."
    return ""
