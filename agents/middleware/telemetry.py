"""Spans and metrics in OpenTelemetry's GenAI conventions, whose names are all kept here.

A span is never current across a `yield`: parents travel in the run's context.
"""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import msgspec
from opentelemetry import metrics, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from agents.core import (
    AgentUpdate,
    CallNext,
    ChatClient,
    ChatRequest,
    Finish,
    Invocation,
    Message,
    Reply,
    RunContext,
    Runner,
    RunRequest,
    ToolResult,
    Update,
    Usage,
)

_SECONDS = [0.01 * 2**power for power in range(14)]
_TOKENS = [float(4**power) for power in range(14)]

_tracer = trace.get_tracer("chatsite")
_meter = metrics.get_meter("chatsite")


def _histogram(name: str, unit: str, buckets: list[float]) -> metrics.Histogram:
    return _meter.create_histogram(f"gen_ai.{name}", unit, explicit_bucket_boundaries_advisory=buckets)


_duration = _histogram("client.operation.duration", "s", _SECONDS)
_first_chunk = _histogram("client.operation.time_to_first_chunk", "s", _SECONDS)
_per_chunk = _histogram("client.operation.time_per_output_chunk", "s", _SECONDS)
_token_usage = _histogram("client.token.usage", "{token}", _TOKENS)
_agent_duration = _histogram("invoke_agent.duration", "s", _SECONDS)
_tool_duration = _histogram("execute_tool.duration", "s", _SECONDS)


def _is_on() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


def _captures_content() -> bool:
    choice = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return choice.upper() in ("SPAN_ONLY", "SPAN_AND_EVENT", "TRUE")


def _gen_ai(values: dict[str, Any]) -> dict[str, Any]:
    return {f"gen_ai.{name}": value for name, value in values.items() if value is not None and value != ""}


@contextmanager
def _operation(
    name: str, kind: SpanKind, context: RunContext, labels: dict[str, Any], duration: metrics.Histogram
) -> Iterator[Span]:
    """`labels` go on both the span and its duration."""
    started = perf_counter()
    span = _tracer.start_span(name, context.state.trace_parent, kind, labels)
    span.set_attributes(_gen_ai({"conversation.id": context.conversation_id and str(context.conversation_id)}))
    try:
        yield span
    except (asyncio.CancelledError, GeneratorExit):
        span.set_attribute("gen_ai.response.finish_reasons", ["interrupted"])  # Stop is not an incident.
        raise
    except Exception as error:
        _fail(span, labels, getattr(error, "code", type(error).__name__))  # Its text may quote the prompt.
        raise
    finally:
        duration.record(perf_counter() - started, labels)
        span.end()


def _fail(span: Span, labels: dict[str, Any], kind: str) -> None:
    labels["error.type"] = kind
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


def _usage(usage: Usage) -> dict[str, Any]:
    return _gen_ai(
        {
            "usage.input_tokens": usage.input_tokens,
            "usage.output_tokens": usage.output_tokens,
            "usage.cache_read.input_tokens": usage.cached_input_tokens or None,
            "usage.cache_write.input_tokens": usage.cache_write_tokens or None,
            "usage.reasoning.output_tokens": usage.reasoning_tokens or None,
        }
    )


def trace_agent(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    return _traced_agent(request, inner) if _is_on() else inner.stream(request)


async def _traced_agent(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    context = request.context
    labels = _gen_ai({"operation.name": "invoke_agent", "agent.name": context.agent})
    with _operation(f"invoke_agent {context.agent}", SpanKind.INTERNAL, context, labels, _agent_duration) as span:
        span.set_attributes({"chatsite.tenant": context.tenant, "chatsite.run.id": str(context.run_id)})
        context.state.trace_parent = trace.set_span_in_context(span)
        context.state.trace_id = trace.format_trace_id(span.get_span_context().trace_id)
        try:
            async with aclosing(inner.stream(request)) as updates:
                async for update in updates:
                    yield update
        finally:
            span.set_attributes(_usage(context.state.usage))


async def trace_tool(invocation: Invocation, call_next: CallNext) -> ToolResult:
    if not _is_on():
        return await call_next(invocation)
    name = invocation.tool.name if invocation.tool else "unknown"  # A made-up name is the model's own text.
    context = invocation.context
    labels = _gen_ai({"operation.name": "execute_tool", "tool.name": name, "agent.name": context.agent})
    with _operation(f"execute_tool {name}", SpanKind.INTERNAL, context, labels, _tool_duration) as span:
        span.set_attributes(_gen_ai({"tool.call.id": invocation.call.id, "tool.type": "function"}))
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            result = await call_next(invocation)
        span.set_attribute("chatsite.tool.outcome", result.outcome)
        if result.has_failed:
            _fail(span, labels, result.outcome)
        if _captures_content():
            span.set_attributes(
                _gen_ai({"tool.call.arguments": invocation.call.arguments, "tool.call.result": result.content})
            )
        return result


def trace_model(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    return _traced_model(request, inner) if _is_on() else inner.stream(request)


async def _traced_model(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    model, options = request.model, request.options
    labels = _gen_ai({"operation.name": "chat", "provider.name": model.provider, "request.model": model.model})
    if (url := urlsplit(model.endpoint)).hostname:
        labels |= {"server.address": url.hostname, "server.port": url.port or (443 if url.scheme == "https" else 80)}
    with _operation(f"chat {model.model}", SpanKind.CLIENT, request.context, labels, _duration) as span:
        asked = {"stream": True, "max_tokens": options.max_output_tokens, "temperature": options.temperature}
        span.set_attributes(_gen_ai({f"request.{name}": value for name, value in asked.items()}))
        reply, started = Reply(), perf_counter()
        arrivals: list[float] = []
        async with aclosing(inner.stream(request)) as updates:
            async for update in updates:
                reply.add(update)
                if type(update) is Finish:
                    _record_finish(span, labels, update, [arrival - started for arrival in arrivals])
                else:
                    arrivals.append(perf_counter())
                yield update
        if _captures_content():
            answer = Message("assistant", reply.text, tuple(reply.calls))
            content = {"input.messages": _as_json(request.messages), "output.messages": _as_json((answer,))}
            span.set_attributes(_gen_ai(content))


def _record_finish(span: Span, labels: dict[str, Any], finish: Finish, arrivals: list[float]) -> None:
    response = {"finish_reasons": [finish.reason], "model": finish.model, "id": finish.response_id}
    span.set_attributes(_gen_ai({f"response.{name}": value for name, value in response.items()}))
    if arrivals:
        span.set_attribute("gen_ai.response.time_to_first_chunk", arrivals[0])
        _first_chunk.record(arrivals[0], labels)
    if len(arrivals) > 1:
        # The call's mean: a measurement for each token would cost more than relaying it.
        _per_chunk.record((arrivals[-1] - arrivals[0]) / (len(arrivals) - 1), labels)
    if usage := finish.usage:
        span.set_attributes(_usage(usage))
        _token_usage.record(usage.input_tokens, {**labels, "gen_ai.token.type": "input"})
        _token_usage.record(usage.output_tokens, {**labels, "gen_ai.token.type": "output"})


def _as_json(messages: tuple[Message, ...]) -> str:
    def parts(message: Message) -> list[dict[str, Any]]:
        if message.role == "tool":
            return [{"type": "tool_call_response", "id": message.call_id, "response": message.text}]
        calls = [{"type": "tool_call", "id": c.id, "name": c.name, "arguments": c.arguments} for c in message.calls]
        return [{"type": "text", "content": message.text}, *calls] if message.text else calls

    return msgspec.json.encode([{"role": message.role, "parts": parts(message)} for message in messages]).decode()
