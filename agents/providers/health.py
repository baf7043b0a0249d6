"""Alerts a tenant's owners when a model fails. The provider's message is not used, since it may quote a customer."""

from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from agents.core import ModelSpec, ProviderError, RunContext
from agents.core.errors import Trouble
from agents.models import ModelSettings
from chatsite.tenants.jobs import alerts

MODELS_PAGE = "admin:agents_modelsettings_changelist"
EMBEDDINGS = "embeddings"

_CAUSES: dict[Trouble, str] = {
    "key": "its server refuses its API key. Enter a valid one",
    "model": "its server does not know the model. Check its name and the endpoint",
    "credit": "its account has no credit left. Top it up with the provider",
    "busy": "its server is limiting requests. Ask the provider for a higher limit",
    "unreachable": "its server cannot be reached, or is down. Check the endpoint and the provider's status",
    "silent": "it produced nothing in time. Check its server, or raise its timeout",
    "rejected": "its server refuses the requests as they are written. Check its options",
    "window": "it finds the prompts too long. Set “context_window” in its profile",
    "reasoning": "it uses up its tokens before it answers. Raise “reasoning_tokens” in its profile",
    "other": "it gave no usable reply. Testing it shows the error",
}


def cause_of(error: ProviderError) -> str:
    return _CAUSES[error.trouble or "other"]


def model_failed(context: RunContext, model: ModelSpec, error: ProviderError) -> None:
    """Raise an alert for a model. Call it only after retries have failed."""
    if error.trouble and _serves_a_customer(context):
        text = f"The model {model.model} is failing: {cause_of(error)}."
        if model.row_id is None:
            text += " It is the server's default model, so only the operator can change it."
        alerts.failing(context.tenant_id, _key(model), text, MODELS_PAGE)


def model_answered(context: RunContext, model: ModelSpec) -> None:
    if _serves_a_customer(context):
        alerts.working(context.tenant_id, _key(model))


def model_passed_test(tenant_id: int, model: ModelSpec) -> None:
    alerts.end(tenant_id, _key(model))


@receiver([post_save, post_delete], sender=ModelSettings)
def _model_changed(instance: ModelSettings, **signal: Any) -> None:
    """End the alerts about a model whose settings changed, since the old settings may never be tried again."""
    alerts.end(instance.tenant_id, f"model:{instance.pk}", EMBEDDINGS)
    of_the_default = alerts.open_alerts().filter(tenant=instance.tenant_id, key__startswith="default model:")
    of_the_default.update(ended_at=timezone.now())


def _serves_a_customer(context: RunContext) -> bool:
    """Whether this is a real conversation. Tests and evals raise no alerts, since whoever runs them sees the errors."""
    return context.conversation_id is not None and not context.sandbox_of


def _key(model: ModelSpec) -> str:
    return f"default model:{model.source}" if model.row_id is None else f"model:{model.row_id}"
