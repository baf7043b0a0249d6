from datetime import timedelta

from django.utils import timezone

from chatsite.tenants.models import Storefront, Tenant
from orders.models import Order, Product, ShopRules
from tests.support.clients.commands import manage


def test_a_demo_from_the_first_release_gains_the_additions(shop, alice):
    Tenant.objects.update(is_demo=True, created_at=timezone.now() - timedelta(days=90))
    shop.set(Storefront, suggestions="Where is ORD-1001?\nShow me my orders\nWhat is your return policy?")
    manage("demo")
    counts = Order.objects.count(), Product.objects.count()
    assert "ORD-1001" not in Storefront.objects.get().suggestions
    assert alice.ask("can I swap the shirt for a large?").approval

    ShopRules.objects.update(return_fee=0)
    Storefront.objects.update(suggestions="Our own")
    manage("demo")
    assert (Order.objects.count(), Product.objects.count()) == counts
    assert (ShopRules.objects.get().return_fee, Storefront.objects.get().suggestions) == (0, "Our own")


def test_the_token_limit_is_raised_only_while_no_model_is_paid_for(site, settings, monkeypatch):
    manage("demo")
    assert Tenant.objects.get().token_rate.amount > settings.CHAT_TOKEN_LIMIT.amount
    settings.AI_PROVIDER = "openai"
    manage("demo")
    assert Tenant.objects.get().token_limit == ""
    settings.AI_PROVIDER = "scripted"
    monkeypatch.setenv("CHAT_TOKEN_LIMIT", "5000/d")
    manage("demo")
    assert Tenant.objects.get().token_limit == ""
