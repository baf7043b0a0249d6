"""What the OpenAI formats share: errors and the list of models."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agents.assembly import ServedAgent
from agents.models import AgentConfig
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem, invalid
from conversations.protocols.shared import http
from conversations.protocols.shared.calls import Call, admit

_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}


def error_of(problem: Problem) -> dict[str, Any]:
    kind = "server_error" if problem.status >= 500 else _TYPES.get(problem.status, "invalid_request_error")
    return {"message": problem.detail, "type": kind, "param": None, "code": problem.code}


def refuse(problem: Problem) -> HttpResponse:
    """Answer with a `Problem` in OpenAI's error format, and tell the SDK whether to send the request again."""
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
