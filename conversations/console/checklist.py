"""The dashboard's list of what a shop must still set up."""

from typing import NamedTuple

from django.conf import settings
from django.urls import reverse

from agents.models import Article, Budget, ModelSettings
from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Storefront, Tenant, TokenIssuer
from chatsite.tenants.scope import tenant_scope
from conversations.models import HandoffSettings
from orders.models import Connector, Order, ShopRules


class Step(NamedTuple):
    text: str
    link: str
    is_done: bool


def steps_to_go_live(tenant_id: int) -> list[Step]:
    """The set-up steps, each with whether it is done. The list is empty once all are."""
    with tenant_scope(tenant_id):
        storefront = Storefront.objects.first() or Storefront()
        states = [
            (
                "Choose a model",
                "agents_modelsettings",
                settings.AI_PROVIDER != "scripted" or ModelSettings.objects.exists(),
            ),
            (
                "Import orders, or connect your shop",
                "orders_order",
                Order.objects.exists() or Connector.objects.exists(),
            ),
            ("Add help-centre articles", "agents_article", Article.objects.exists()),
            ("Set the rules for cancelling and returns", "orders_shoprules", ShopRules.objects.exists()),
            # A shop that does keep UTC chooses Etc/UTC.
            ("Choose the shop's time zone", "tenants_tenant", Tenant.objects.exclude(time_zone="UTC").exists()),
            ("Set a budget", "agents_budget", Budget.objects.exists()),
            ("Say when and where staff are reached", "conversations_handoffsettings", HandoffSettings.objects.exists()),
            (
                "Sign customers in, or allow guests",
                "tenants_tokenissuer",
                storefront.allows_guests or TokenIssuer.objects.exists(),
            ),
            ("Put the widget on your site", "tenants_storefront", bool(storefront.origins)),
        ]
    steps = [Step(text, reverse(f"admin:{page}_changelist"), is_done) for text, page, is_done in states]
    mail_step = "Have the operator set up mail (EMAIL_URL), for codes, replies and alerts"
    steps.append(Step(mail_step, "", mail.works()))
    return [] if all(step.is_done for step in steps) else steps
