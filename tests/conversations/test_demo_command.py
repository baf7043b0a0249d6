from datetime import timedelta

from django.utils import timezone

from chatsite.lib.rates import Rate
from chatsite.tenants.models import Storefront, Tenant
from orders.models import Order, Product, ShopRules
from tests.support.clients.api import assert_problem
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


def test_the_default_token_limit_counts_only_what_a_real_model_answers(shop, alice, settings, request):
    Tenant.objects.update(is_demo=True)
    settings.CHAT_TOKEN_LIMIT = Rate(10, 86400)
    manage("demo")
    assert all(alice.ask("Where is ORD-1001?").tools for _ in range(2))

    request.getfixturevalue("model")
    assert alice.ask("Hello").text
    assert_problem(alice.send_message("Hello"), 429, "token_limit")


def test_a_token_limit_that_was_set_holds_for_the_scripted_provider(shop, alice, settings):
    Tenant.objects.update(is_demo=True)
    settings.CHAT_TOKEN_LIMIT, settings.CHAT_TOKEN_LIMIT_IS_SET = Rate(10, 86400), True
    assert alice.ask("Hello").text
    assert_problem(alice.send_message("Hello"), 429, "token_limit")
