"""Alerts for a tenant's unusable models, and for caps that are nearly used or too small."""

from collections.abc import Iterator

from django.utils import timezone

from agents.assembly import build_agent, line_up
from agents.core import ChatOptions, ChatRequest, Message, ModelMisconfigured
from agents.knowledge.search.embedding_model import chosen_embedding_model
from agents.middleware.today import with_shop_and_date
from agents.middleware.window import reasoning_allowance
from agents.models import AgentConfig, Budget
from agents.providers.health import MODELS_PAGE
from agents.usage import caps
from agents.usage.ceilings import Ceiling
from agents.usage.reasoning import with_known_reasoning
from chatsite.tenants.jobs import alerts
from chatsite.tenants.jobs.alerts import Finding

BUDGET_PAGE = "admin:agents_budget_changelist"


@alerts.standing_check
def unusable_models() -> Iterator[Finding]:
    for config in AgentConfig.objects.filter(is_active=True):
        yield from line_up(config).faults
    try:
        chosen_embedding_model()
    except ModelMisconfigured as error:
        yield Finding("embedding settings", f"The help centre is searched by words alone. {error}", MODELS_PAGE)


@alerts.standing_check
def caps_nearly_used() -> Iterator[Finding]:
    for budget in caps.with_standing(Budget.objects.all()):
        for allowance in caps.standing(budget):
            spend = allowance.spend
            is_near, has_refused = allowance.percent >= caps.WARNING_PERCENT, spend.warned_at_percent == 100
            text = f"The shop has used {allowance.percent}% of this {spend.period}'s budget"
            if has_refused:
                text += ", and an answer has been refused for lack of room. Such customers are passed to your staff."
            else:
                text += ". At the cap the assistant stops answering, and customers are passed to your staff."
            # Each state has its own key, so that owners are mailed once for each.
            if state := " ".join(["near"] * is_near + ["refusing"] * has_refused):
                yield Finding(f"budget:{spend.period}:{spend.starts_on}:{state}", text, BUDGET_PAGE)


@alerts.standing_check
def caps_too_small() -> Iterator[Finding]:
    """Report a per-customer cap that is too small for even one answer. Reaching that cap raises no alert by itself."""
    budget, config = Budget.objects.first(), AgentConfig.objects.filter(is_default=True).first()
    if not (budget and config and (models := line_up(config).models)):
        return
    agent = build_agent(config, with_known_reasoning(config.tenant_id, models))
    instructions = with_shop_and_date(agent.instructions, config.tenant.name, config.tenant.today)
    messages = (Message("system", instructions), Message("user", "Hello"))
    request = ChatRequest(messages, agent.model, tools=agent.tools)
    options = ChatOptions(max_output_tokens=config.max_output_tokens + reasoning_allowance(request))
    most = Ceiling(request.replace(options=options)).usage()
    cost = agent.model.highest_cost(most, timezone.now()) or 0
    for period in ("day", "month"):
        microdollars, tokens = budget.caps("customer", period)
        if (tokens is not None and tokens < most.total) or (microdollars is not None and microdollars < cost):
            text = (
                f"Each customer's cap for a {period} is too small for one answer, "
                f"for which up to {most.total:,} tokens are set aside. Raise it."
            )
            yield Finding(f"budget:customer:{period}", text, BUDGET_PAGE)
