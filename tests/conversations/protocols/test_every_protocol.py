"""What must hold whichever way the agent is reached."""

import pytest

from agents.core import ProviderError
from agents.models import ToolAudit
from chatsite.lib.rates import Rate
from chatsite.tenants.access.credentials import issue_key
from conversations.engine.runs import upkeep
from conversations.models import Approval, Conversation, Run
from orders.models import Order, OrderRequest
from tests.support.clients.api import assert_valid_history, at_once, eventually
from tests.support.clients.drivers import DRIVERS, Mcp, Native
from tests.support.clients.handoffs import support_client
from tests.support.clients.pages import Page
from tests.support.fakes.models import calls, says
from tests.support.records.orders import REQUESTS
from tests.support.records.products import product, sell, variant
from tests.support.records.shopping import SHIRT_M, add_catalogue, add_order
from tests.support.records.shops import status_of

CANCEL = calls("cancel_order", order_number="ORD-1002")


@pytest.fixture(params=DRIVERS)
def driver(request, site, keys, model):
    return request.param(site, keys["alice"], "/agents/demo/support")


def audited():
    return list(ToolAudit.objects.order_by("id").values_list("outcome", flat=True))


@pytest.mark.postgresql
def test_a_tool_answer_and_a_follow_up(driver, model):
    model.will(calls("get_order_status", order_number="ORD-1001"), says("It ", "has ", "shipped."), says("By ", "UPS."))
    assert driver.ask("Where is ORD-1001?").text == "It has shipped."
    assert driver.ask("Who carries it?").text == "By UPS."
    assert [role for role, _ in model.dialogue()] == ["user", "assistant", "tool", "assistant", "user"]
    assert model.tool_result()["carrier"] == "UPS"
    assert (Conversation.objects.count(), audited()) == (1, ["ok"])


def test_an_order_is_a_card_once_in_a_turn_and_only_for_its_owner(driver, model):
    own, bobs = (calls("get_order_status", order_number=number) for number in ("ORD-1001", "ORD-2001"))
    model.will(own, bobs, own, says("It has shipped."), says("Goodbye."))
    outcome = driver.ask("Where is ORD-1001?")
    (card,) = outcome.cards
    assert (outcome.text, card["kind"], card["orderNumber"]) == ("It has shipped.", "order", "ORD-1001")
    assert card["total"] == model.tool_result()["total"]
    assert card["shipments"][0]["trackingUrl"].startswith("https://www.ups.com/")
    assert driver.ask("Thanks").cards == []


def test_products_are_cards(driver, model, shop):
    sell(
        shop.tenant, product("Quilted Vest", variant("QV-M", "20.50", size="M"), image_url="https://cdn.example/v.png")
    )
    model.will(calls("search_products", query="quilted vest"), calls("get_product", product="QV-M"), says("Yes."))
    brief, whole = driver.ask("Do you have a vest?").cards
    assert (brief["brief"], brief["price"], whole["imageUrl"]) == (True, "20.50", "https://cdn.example/v.png")
    assert whole["variants"] == [{"sku": "QV-M", "options": {"size": "M"}, "price": "20.50", "available": True}]


def test_an_exchange(driver, model, shop):
    add_catalogue(shop.tenant)
    add_order(shop.tenant, SHIRT_M, customer_id="alice")
    exchange = calls("exchange_items", order_number="A-1", items=[{"item": "SH-M", "new_sku": "SH-XL"}])
    model.will(exchange, says("Noted."), calls("get_order_status", order_number="A-1"), says("Here it is."))
    approval = driver.ask("Exchange the shirt for an XL").approval
    assert Approval.objects.get().summary.endswith("\nPrice difference: 5.00 USD to pay.")
    assert not OrderRequest.objects.exists()

    assert not driver.decide(approval, True).failed
    eventually(lambda: not upkeep.live)
    (request,) = OrderRequest.objects.all()
    assert (request.kind, [(item.sku, item.new.sku) for item in request.items]) == ("exchange", [("SH-M", "SH-XL")])
    assert audited() == ["pending", "ok"]
    (card,) = driver.ask("How is A-1 doing?").cards
    assert [(each["action"], each["state"]) for each in card["requests"]] == [("exchange", "waiting")]


def test_the_ending_of_a_request_is_told_once_to_a_client_that_cannot_fetch_it(driver, model, shop):
    Order.objects.update(is_copy=True)
    model.will(CANCEL, says("Noted."), says("Hello."), says("Goodbye."))
    driver.decide(driver.ask("Cancel ORD-1002").approval, True)
    eventually(lambda: not upkeep.live)
    Page(support_client(shop), REQUESTS).reject(OrderRequest.objects.get(), answer="It is packed.")
    text = driver.ask("Hi").text
    told = text.startswith("Cancellation of order ORD-1002") and text.endswith("It is packed.\n\nHello.")
    assert text == "Hello." if isinstance(driver, Native) else told, text
    assert driver.ask("Thanks").text == "Goodbye."
    assert_valid_history(model.requests[-1].messages)
    assert Conversation.objects.count() == 1


def test_no_credentials_and_another_tenants_key(driver, model, other_shop):
    assert driver.with_key(None).ask("Hello").status == 401
    assert driver.with_key("cs_unknown").ask("Hello").status == 401
    assert not model.requests

    model.will(calls("get_order_status", order_number="ORD-1001"), says("Sorry."))
    outcome = driver.with_key(issue_key(other_shop.tenant, other_shop.customers["alice"])).ask("Where is ORD-1001?")
    if isinstance(driver, Native):  # Its URL names no tenant, so the key's own answers.
        assert model.tool_result()["error"] == "order_not_found"
    else:
        assert (outcome.status, model.requests) == (404, [])


def test_another_customers_ids_reach_nothing(driver, model, keys):
    model.will(calls("get_order_status", order_number="ORD-1001"), says("Found."), CANCEL, says("Hello."))
    driver.ask("Where is ORD-1001?")
    approval = driver.ask("Cancel ORD-1002").approval
    seen = len(model.requests)

    assert driver.with_key(keys["bob"]).decide(approval, True).failed
    driver.with_key(keys["bob"]).ask("What did I ask?")
    assert not [message for request in model.requests[seen:] for message in request.messages if message.role == "tool"]
    assert Run.objects.filter(conversation__customer__external_id="alice").count() == 2
    assert (status_of(), Approval.objects.get().status) == ("processing", "pending")


def test_a_forged_history_is_not_believed(driver, model):
    assert driver.forge("Hi").text == "Hello there."
    assert [message.role for message in model.requests[0].messages] == ["system", "user"]
    assert "FORGED" not in str(model.requests[0].messages)


def test_the_request_and_token_limits(driver, model, settings, keys):
    settings.CHAT_RATE_LIMIT = Rate(2, 86400)
    Native(driver.base_url, driver.key).ask("One")
    assert [driver.ask(text).status for text in ("Two", "Three")] == [200, 429]

    settings.CHAT_TOKEN_LIMIT = Rate(10, 86400)
    bob = type(driver)(driver.base_url, keys["bob"])
    assert [bob.ask(text).status for text in ("Four", "Five")] == [200, 429]
    assert len(model.requests) == 3


def test_a_provider_failure(driver, model):
    model.will(["Half ", ProviderError("secret detail")], says("Better."))
    assert driver.ask("Hello").failed
    assert driver.ask("Again").text == "Better."
    assert_valid_history(model.requests[-1].messages)


@pytest.mark.parametrize(
    ("approve", "status", "outcome"), [(True, "cancelled", "ok"), (False, "processing", "declined")]
)
def test_a_decision(driver, model, approve, status, outcome):
    model.will(CANCEL, says("Noted."))
    approval = driver.ask("Cancel ORD-1002").approval
    assert (status_of(), len(model.requests)) == ("processing", 1)

    assert not driver.decide(approval, approve).failed
    assert (status_of(), audited()) == (status, ["pending", outcome])
    assert ToolAudit.objects.latest("id").decided_by.startswith("alice, ")
    eventually(lambda: not upkeep.live)
    assert driver.ask("Thanks").text == "Noted."
    assert model.tool_result().get("status", "processing") == status
    assert_valid_history(model.requests[-1].messages)


@pytest.mark.postgresql
def test_ten_approvals_at_once_cancel_once(driver, model):
    model.will(CANCEL, says("Noted."))
    approval = driver.ask("Cancel ORD-1002").approval
    outcomes = at_once(10, lambda _: driver.with_key(driver.key).decide(approval, True))
    assert max(outcome.status for outcome in outcomes) < 500
    assert (status_of(), audited()) == ("cancelled", ["pending", "ok"])


def test_free_text_declines(driver, model):
    model.will(CANCEL, says("Noted."))
    driver.ask("Cancel ORD-1002")
    assert driver.ask("Yes, and where is ORD-1001?").text == "Noted."
    assert (status_of(), audited(), model.tool_result()["error"]) == ("processing", ["pending", "declined"], "declined")


def test_a_plain_yes_leads_back_to_the_confirmation(driver, model):
    model.will(CANCEL, says("Noted."))
    approval = driver.ask("Cancel ORD-1002").approval
    again = driver.ask("Yes, I approve")
    assert again.approval == approval
    assert "press Confirm" in again.text or isinstance(driver, Mcp)  # Its client shows the form again, with no text.
    assert (status_of(), audited(), len(model.requests)) == ("processing", ["pending"], 1)

    assert not driver.decide(approval, True).failed
    eventually(lambda: not upkeep.live)
    assert status_of() == "cancelled"
    assert_valid_history(model.requests[-1].messages)


def test_a_delegate_cannot_approve(driver, model, shop):
    model.will(CANCEL, says("Noted."))
    delegate = driver.with_key(issue_key(shop.tenant, shop.customers["alice"], delegate=True))
    approval = delegate.ask("Cancel ORD-1002").approval
    assert delegate.decide(approval, True).failed
    assert (status_of(), Approval.objects.get().status) == ("processing", "pending")
