"""The public agent card. It names no tool, model or instruction."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.http.request import split_domain_port
from django.utils.cache import get_conditional_response

from agents.models import AgentConfig
from chatsite import VERSION
from chatsite.runtime import database
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants
from chatsite.web.problems import not_found
from chatsite.web.site import site_url
from conversations.engine.turns.turn import digest
from conversations.protocols.shared import http

PROTOCOL_VERSION = "1.0"


@http.endpoint("GET", "HEAD")
async def agent_card(request: HttpRequest, tenant: str = "", agent: str = "") -> HttpResponseBase:
    config = await database.read(_find, split_domain_port(request.get_host())[0], tenant, agent)
    if config is None:
        raise not_found("agent")
    own_host = config.tenant.host_name and not tenant
    path = f"/agents/{config.tenant.slug}/{config.slug}/a2a"
    card = _card(config, request.build_absolute_uri(path) if own_host else site_url(path, request))
    etag = f'"{digest(card)}"'
    response = http.json_response(
        card, headers={"Cache-Control": "public, max-age=300", "ETag": etag, "Vary": "Origin"}
    )
    return get_conditional_response(request, etag, response=response) or response


def _find(host: str, tenant: str, agent: str) -> AgentConfig | None:
    with all_tenants():
        agents = AgentConfig.objects.filter(is_active=True, tenant__is_active=True).select_related("tenant")
        if tenant:
            return agents.filter(tenant__slug=tenant, slug=agent).first()
        tenants = Tenant.objects.filter(is_active=True)
        candidates = list(tenants.filter(host_name__iexact=host)) or list(tenants[:2])
        return agents.filter(tenant=candidates[0], is_default=True).first() if len(candidates) == 1 else None


def _card(config: AgentConfig, url: str) -> dict[str, Any]:
    schemes = {
        "bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}},
        "apiKey": {"apiKeySecurityScheme": {"location": "header", "name": "X-Api-Key"}},
    }
    return {
        "name": f"{config.tenant.name}: {config.name}",
        "description": config.description,
        "version": VERSION,
        "supportedInterfaces": [{"url": url, "protocolBinding": "JSONRPC", "protocolVersion": PROTOCOL_VERSION}],
        "capabilities": {"streaming": True, "pushNotifications": False, "extendedAgentCard": False},
        "securitySchemes": schemes,
        "securityRequirements": [{"schemes": {name: {"list": []}}} for name in schemes],
        "defaultInputModes": ["text/plain", "application/json"],
        "defaultOutputModes": ["text/plain", "application/json"],
        "skills": [
            {"id": "support", "name": "Customer support", "description": config.description, "tags": ["support"]}
        ],
    }
