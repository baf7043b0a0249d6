"""What the OpenAI formats share: errors, the list of models, and history that is resent with no id."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agents.assembly import ServedAgent
from agents.models import AgentConfig
from chatsite.tenants import database
from chatsite.tenants.problems import Problem, invalid
from chatsite.tenants.scope import tenant_scope
from conversations.engine import lookups
from conversations.engine.events import ClientCall, Event
from conversations.engine.turn import digest
from conversations.protocols import answers, http
from conversations.protocols.calls import Call, admit
from conversations.protocols.content import hearsay

_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}


def error_of(problem: Problem) -> dict[str, Any]:
    kind = "server_error" if problem.status >= 500 else _TYPES.get(problem.status, "invalid_request_error")
    return {"message": problem.detail, "type": kind, "param": None, "code": problem.code}


def refuse(problem: Problem) -> HttpResponse:
    # The SDK would resend twice, though the turn may have run. Only a refusal with a time to wait is known not to have.
    retry = "true" if "Retry-After" in problem.headers else "false"
    return http.json_response({"error": error_of(problem)}, problem.status, problem.headers | {"x-should-retry": retry})


async def agent_for(call: Call, model: str | None) -> ServedAgent:
    try:
        return await call.served(model)
    except Problem as problem:
        raise _unknown_model() if problem.status == 404 else problem from None


def require_text(output_format: dict[str, Any] | None) -> None:
    if output_format and output_format.get("type") != "text":
        raise invalid("The agent answers in text. Structured output is not offered.")


@http.endpoint("GET", refuse=refuse)
async def models(request: HttpRequest, model: str | None = None, **route: str) -> HttpResponseBase:
    call = await admit(request, "models", route, reading=True)
    tenant = call.caller.tenant
    with tenant_scope(tenant.pk):
        slugs = await database.read(list, AgentConfig.objects.filter(is_active=True).values_list("slug", flat=True))
    listed = [
        {"id": slug, "object": "model", "created": int(tenant.created_at.timestamp()), "owned_by": tenant.slug}
        for slug in sorted(slugs)
        if {call.agent, model} <= {slug, None}
    ]
    if not listed and (model or call.agent):
        raise _unknown_model()
    return http.json_response(listed[0] if model else {"object": "list", "data": listed})


def _unknown_model() -> Problem:
    return Problem(404, "model_not_found", "There is no such model. Use an agent's slug, as /v1/models lists them.")


class Said(NamedTuple):
    """A message that the client sent. System messages never become one."""

    role: str
    text: str = ""
    call_ids: Sequence[str] = ()


def new_input(said: Sequence[Said]) -> tuple[list[Said], dict[str, Any]]:
    """Split off what follows the assistant's last word, as a turn's fields."""
    new = list(takewhile(lambda message: message.role != "assistant", reversed(said)))[::-1]
    questions = [message.text for message in new if message.role == "user"]
    results = {message.call_ids[0]: message.text for message in new if message.role == "tool"}
    fields = {"text": "\n\n".join(questions) if questions else None, "client_results": results}
    return list(said[: len(said) - len(new)]), fields


async def continue_history(call: Call, served: ServedAgent, said: Sequence[Said]) -> dict[str, Any]:
    """A turn's fields. History continues the stored conversation that it matches, or else is only quoted."""
    earlier, fields = new_input(said)
    if earlier:
        own = lookups.conversations_of(call.caller).filter(agent=served.config, fingerprint__gt="")
        fields["conversation"] = await lookups.first(own.filter(fingerprint=_chain("", earlier)).order_by("-id"))
    if not fields.get("conversation"):
        lines = [f"{message.role}: {message.text}" for message in earlier if message.role != "tool" and message.text]
        fields["hearsay"] = hearsay("The conversation so far", lines)
    return fields | {"fingerprint": _fingerprinter(said, call.origin)}


def _fingerprinter(said: Sequence[Said], origin: str) -> Callable[[Sequence[Event]], str]:
    before = _chain("", said)  # So that the run does not keep the whole request in memory.

    def fingerprint(events: Sequence[Event]) -> str:
        text = "".join(answers.spoken(event, origin) for event in events)
        return _chain(before, [Said("assistant", text, [c.call_id for c in answers.of_kind(events, ClientCall)])])

    return fingerprint


def _chain(fingerprint: str, said: Iterable[Said]) -> str:
    """The same however a client splits an answer into items, or trims it."""
    for role, group in groupby(said, key=lambda message: message.role):
        messages = list(group)
        words = "".join("".join(message.text.split()) for message in messages)
        fingerprint = digest(fingerprint, role, words, [name for message in messages for name in message.call_ids])
    return fingerprint
