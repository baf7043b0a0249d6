"""Builds a runnable agent from a tenant's stored settings and the registry, and caches it."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import msgspec
from django.conf import settings

from agents import registry
from agents.core import Agent, AgentMiddleware, ChatOptions, Limits, ModelMisconfigured, ModelSpec, Profile
from agents.facts.gate import cues
from agents.facts.reading.claims import trained_weights
from agents.facts.reading.dictionary import meaning_of
from agents.middleware import review
from agents.middleware.fact_check import check_facts
from agents.models import AgentConfig, Budget, ModelSettings
from agents.providers.health import MODELS_PAGE
from agents.providers.routing import ProviderRouter, provider_for
from agents.usage import caps, reasoning
from agents.usage.prices import priced
from chatsite.lib.text import is_storable
from chatsite.runtime import database
from chatsite.tenants.jobs.alerts import Finding
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.memo import Memo
from chatsite.web.problems import Problem, not_found

logger = logging.getLogger(__name__)

NONE_IN_USE = (
    "None of this shop's models is in use, so the assistant cannot answer. "
    "Tick “In use” on one, or delete them all to use the server's default model."
)


@dataclass(frozen=True)
class ServedAgent:
    """A built agent, with the settings that it was built from."""

    config: AgentConfig
    agent: Agent
    has_budget: bool = False
    fault: tuple[str, str] | None = None
    """The error code and message, if it cannot answer. Its conversations can still go to staff."""

    def check(self) -> None:
        """Raise a `Problem` if the agent cannot answer."""
        if self.fault:
            raise Problem(503, *self.fault)


async def find_agent(tenant: Tenant, slug: str | None) -> ServedAgent:
    """The tenant's default agent unless one is named. Raises a `Problem` if there is none."""
    if slug is not None and not is_storable(slug):
        raise not_found("agent")
    return await _served.get((tenant.pk, slug))


def build_agent(config: AgentConfig, models: list[ModelSpec]) -> Agent:
    """Put together an agent's instructions, tools, limits and middleware. Needs the tenant's scope."""
    names = registry.tools if config.offers_all_tools else config.tools
    layers, checking = registry.agent_middleware.ordered(), _fact_check(config)
    return Agent(
        client=ProviderRouter(),
        model=models[0],
        fallbacks=tuple(models[1:]),
        instructions="\n\n".join(filter(None, [config.instructions, *(briefing() for briefing in registry.briefings)])),
        tools=tuple(registry.tools[name] for name in names if name in registry.tools),
        options=ChatOptions(config.temperature, config.max_output_tokens),
        limits=Limits(config.max_tool_rounds, config.max_tool_failures, config.max_history_messages),
        agent_middleware=tuple(filter(None, (checking if each is check_facts else each for each in layers))),
        tool_middleware=registry.tool_middleware.ordered(),
        chat_middleware=registry.chat_middleware.ordered(),
    )


def _fact_check(config: AgentConfig) -> AgentMiddleware | None:
    if not (config.checks_facts and config.reviewer):
        return check_facts if config.checks_facts else None
    try:
        [model] = reasoning.with_known_reasoning(config.tenant_id, [priced(config.reviewer.spec())])
        provider_for(model)
    except ModelMisconfigured as error:
        logger.error("The reviewer of tenant %s is misconfigured: %s", config.tenant_id, error)
        return check_facts
    reviewer = Agent(
        client=ProviderRouter(),
        model=model,
        instructions=review.INSTRUCTIONS,
        options=ChatOptions(0, review.VERDICT_TOKENS),
        chat_middleware=registry.chat_middleware.ordered(),
    )
    return partial(check_facts, reviewer=reviewer)


def operator_models() -> list[ModelSpec]:
    """The default model and its fallbacks, as set in the environment."""
    try:
        profile = msgspec.convert(settings.AI_PROFILE, Profile)
    except msgspec.ValidationError as error:
        raise ModelMisconfigured(f"AI_PROFILE: {error}") from None
    specs = [
        ModelSpec(
            provider=settings.AI_PROVIDER,
            model=model or ("scripted-v1" if settings.AI_PROVIDER == "scripted" else ""),
            endpoint=settings.AI_ENDPOINT,
            api_key=settings.AI_API_KEY,
            options=settings.AI_OPTIONS,
            profile=profile,
            timeout_seconds=settings.CHAT_TIMEOUT_SECONDS,
            trusted=True,
        )
        for model in (settings.AI_MODEL, *settings.AI_FALLBACK_MODELS)
    ]
    return list(map(priced, specs))


class LineUp(NamedTuple):
    models: list[ModelSpec]
    """The one that answers, then its fallbacks."""
    faults: list[Finding]
    """Why any others were left out."""


def line_up(config: AgentConfig) -> LineUp:
    """The models that an agent can use. Needs the tenant's scope."""
    models, faults = _own_models(config, rows) if (rows := list(ModelSettings.objects.all())) else _default_models()
    if (unpriced := [spec for spec in models if not spec.prices]) and caps.has_cap_in_dollars():
        faults += [Finding(f"price:{spec.source}", caps.no_price(spec.model), MODELS_PAGE) for spec in unpriced]
        # With no other model, the ledger refuses each call, which passes the customer to staff.
        models = [spec for spec in models if spec.prices] or unpriced
    return LineUp(models, faults)


def models_of(config: AgentConfig) -> list[ModelSpec]:
    """Like `line_up`, but it raises `ModelMisconfigured` if there are none."""
    models, faults = line_up(config)
    if not models:
        raise ModelMisconfigured(" ".join(fault.text for fault in faults))
    for fault in faults:
        logger.warning("Tenant %s: %s", config.tenant_id, fault.text)
    return models


def _own_models(config: AgentConfig, rows: list[ModelSettings]) -> LineUp:
    """The tenant's own usable models.

    There is no fallback to the operator's, since the tenant has not agreed to send its data there.
    """
    chosen = [row for row in rows if row.in_use or row.pk == config.model_id]
    if not chosen:
        return LineUp([], [Finding("models in use", NONE_IN_USE, MODELS_PAGE)])
    models, faults = [], []
    for row in sorted(chosen, key=lambda row: row.pk != config.model_id):
        try:
            provider_for(spec := row.spec())
            models.append(priced(spec))
        except ModelMisconfigured as error:
            faults.append(Finding(f"settings:{row.pk}", f"The model {row.model} cannot be used. {error}", MODELS_PAGE))
    return LineUp(models, faults)


def _default_models() -> LineUp:
    try:
        models = operator_models()
        provider_for(models[0])
    except ModelMisconfigured as error:
        text = f"The server's default model cannot be used, which only the operator can put right. {error}"
        return LineUp([], [Finding("default model settings", text, MODELS_PAGE)])
    return LineUp(models, [])


def warm_up(**kwargs: Any) -> None:
    """Load the phrases and the default provider's SDK before a customer waits for that, and report bad settings."""
    cues()
    trained_weights()
    meaning_of("order", "en")
    try:
        provider_for(operator_models()[0])
    except ModelMisconfigured as error:
        logger.error("The default model is misconfigured: %s", error)


def _load(key: tuple[int, str | None]) -> ServedAgent:
    tenant_id, slug = key
    with tenant_scope(tenant_id):
        named = {"is_default": True} if slug is None else {"slug": slug}
        config = next(iter(AgentConfig.objects.filter(**named)), None)
        if config is None:
            raise not_found("agent")
        fault = None if config.is_active else ("agent_off", "The assistant is switched off at the moment.")
        try:
            models = reasoning.with_known_reasoning(tenant_id, models_of(config))
        except ModelMisconfigured as error:
            logger.error("The model of tenant %s is misconfigured: %s", tenant_id, error)
            models = [ModelSpec("none")]
            fault = fault or ("model_misconfigured", "The assistant's model is not set up correctly.")
        return ServedAgent(config, build_agent(config, models), Budget.objects.exists(), fault)


_served = Memo(_load, "settings", reasoning.TOPIC, run=database.blocking)
