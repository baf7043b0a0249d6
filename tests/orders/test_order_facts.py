import json
import re
from datetime import date

import pytest

from agents import registry
from agents.core import Message
from agents.facts.evidence.conversation import Evidence
from agents.models import Article
from benchmarks.claims import through_gate
from orders.models import Order
from orders.wording import day
from tests.support.fakes.models import calls, says
from tests.support.records.shopping import MUGS, SHIRT_M, ago

BOOTS = {"name": "Boots", "sku": "BT-42", "price": "49.00", "options": {"size": "42"}}
WHOLE = {
    "status": "partially_shipped",
    "placed_at": ago(9),
    "address": {"name": "Ann Lee", "line1": "12 Old Post Road", "city": "Reno", "postcode": "89501", "country": "US"},
    "shipments": [
        {
            "carrier": "UPS",
            "tracking_number": "1Z999AA10123456784",
            "shipped_at": ago(8),
            "delivered_at": ago(6),
            "items": [{"sku": "MUG", "quantity": 2}],
        },
        {
            "carrier": "DHL",
            "tracking_url": "https://track.example/JD0146000031",
            "shipped_at": ago(2),
            "estimated_delivery": ago(-3),
            "items": [{"sku": "SH-M"}],
        },
    ],
    "refunds": [{"amount": "7.20", "refunded_at": ago(4), "items": [{"sku": "MUG"}]}],
    "payment_method": "Visa ending 4242",
    "subtotal": "93.00",
    "shipping_cost": "5.95",
    "tax": "6.70",
    "discount": "9.30",
    "total": "96.35",
}
TO_LARGE = {"items": [{"item": "SH-M", "new_sku": "SH-XL"}]}


def on(days_ago):
    return day(ago(days_ago))


def misjudged(results, true, false, question="What is the news?"):
    """The replies that the fact check gets wrong after these results, each a tool's name and its value."""
    messages = [Message("user", question), *(Message("tool", json.dumps(value), tool=name) for name, value in results)]
    wrong = []
    for reply in (*true, *false):
        evidence = Evidence(f"Today is {on(0)}.", messages, registry.tools.values(), "en")
        shown, fault = through_gate(evidence, re.findall(r"\s?\S{1,4}|\s", reply), date.fromisoformat(ago(0)))
        if (shown == reply) != (reply in true):
            wrong.append((reply, fault))
    return wrong


def look_up(ann):
    return "get_order_status", ann.looks_up()


def described(name, value):
    return str(registry.tools[name].describe(value))


def test_the_whole_order(ann):
    ann.has_order(MUGS, SHIRT_M, BOOTS, **WHOLE)
    true = [
        "The subtotal was $93.00, shipping was $5.95 and tax was $6.70.",
        "- Subtotal: $93.00\n- Discount: -$9.30\n- Shipping: $5.95\n- Tax: $6.70\n- Total: $96.35",
        "You paid $96.35, including $5.95 for shipping, with your Visa ending in 4242.",
        "Shipping and tax came to $12.65 together.",
        f"$7.20 was refunded on {on(4)} for one mug.",
        "Your order has been partly refunded.",
        "We refunded $7.20, so you have paid $89.15.",
        "The shirt has not been refunded.",
        "It has not been fully refunded.",
        f"The first parcel, with 2 mugs, was delivered by UPS on {on(6)}. Its tracking number is 1Z999AA10123456784.",
        f"The shirt shipped with DHL on {on(2)} and should arrive on {on(-3)}.",
        "The second parcel is in transit: [track it](https://track.example/JD0146000031).",
        "The boots have not shipped yet.",
        "You ordered 1 × Boots (42) and 1 × Shirt (M).",
        f"You can return the mugs until {on(-24)}, so you have 24 days left.",
        "It is going to Ann Lee, 12 Old Post Road, Reno. The postcode is 89501.",
        f"Today is {on(0)}.",
    ]
    false = [
        "It has not been refunded.",
        "No refund has been issued for this order.",
        "There is no refund on this order.",
        "Your order has been refunded.",
        "It was refunded in full.",
        "The shirt has been refunded.",
        "$8.00 has been refunded.",
        "We refunded $20.00.",
        "I've refunded $7.20.",
        f"It was refunded on {on(6)}.",
        "The shipping cost is $49.00.",
        "The tax was $5.95.",
        "You got a discount of $8.00.",
        "The shirt costs $5.95.",
        "The boots have shipped.",
        "The shirt was delivered.",
        "Your order has been delivered.",
        "Everything has shipped.",
        "The second parcel is with FedEx.",
        "Its tracking number is 1Z999AA10123456785.",
        f"You can return the mugs until {on(-3)}.",
        "You have 12 days left.",
        "You paid with the Visa ending in 4243.",
        "The postcode is 89502.",
    ]
    assert not misjudged([look_up(ann)], true, false)
    after_a_listing = [look_up(ann), ("list_my_orders", ann.call("list_my_orders"))]
    assert not misjudged(after_a_listing, ["$7.20 has been refunded."], ["It has not been refunded."])


def test_a_charge_that_is_not_known_is_not_an_items_price(ann):
    ann.has_order(BOOTS, total="54.00")
    assert not misjudged([look_up(ann)], ["The other $5.00 is probably shipping."], ["The shipping cost is $49.00."])


def test_nothing_is_called_shipped_that_never_was(ann):
    ann.has_order(MUGS, BOOTS | {"shipped_quantity": 0}, status="shipped", shipped_at=ago(2))
    true = ["Your order has shipped.", "The mugs have shipped, but the boots were not shipped."]
    assert not misjudged([look_up(ann)], true, ["The boots are on their way.", "It has not shipped."])
    ann.has_order({"name": "Gift card", "requires_shipping": False}, status="completed")
    assert not misjudged([look_up(ann)], ["It is complete, with nothing to ship."], ["Your order has shipped."])


def test_todays_date_and_the_deadline_prove_no_delivery(ann):
    ann.has_order(MUGS, status="delivered", shipped_at=ago(5))
    false = [f"It was delivered on {on(0)}.", "It was delivered today.", f"It was delivered on {on(-25)}."]
    assert not misjudged([look_up(ann)], [f"You have until {on(-25)} to return it."], false)


def test_a_requests_outcome_replaces_what_was_said_of_it(ann):
    ann.has_order(MUGS, status="processing", placed_at=ago(5))
    asked = ("cancel_order", ann.confirms("cancel_order"))
    waiting = [
        "Your cancellation is still pending.",
        "Your request is still waiting.",
        "It is still waiting for our team.",
        "It's still waiting.",
    ]
    rejected = ["Your cancellation request was rejected.", "Your cancellation was turned down."]
    never = ["It was cancelled.", "I've cancelled it.", "Your request has been approved.", "I've taken care of it."]
    assert not misjudged([asked], [*waiting, "I've submitted your request."], rejected + never)
    ann.hears_back("rejected", "We can give you $5 off your next order.")
    true = [*rejected, f"You requested it on {on(0)}.", "The shop offers $5 off your next order."]
    news = {name: value for name, value in ann.looks_up().items() if name in ("order_number", "requests")}
    for later in (look_up(ann), ("get_order_status", news)):
        assert not misjudged([asked, later], [*true, "Your order is processing."], waiting + never)


def test_each_request_has_its_own_state(ann):
    ann.has_order(MUGS, status="processing")
    ann.confirms("change_shipping_address", address={"line1": "3 Elm Way", "city": "Elko", "postcode": "89801"})
    ann.confirms("cancel_order")
    ann.hears_back("done")
    true = ["Your address has been changed, and the postcode is 89801.", "The cancellation is still pending."]
    assert not misjudged([look_up(ann)], true, ["Your address change is still pending.", "It has been cancelled."])


@pytest.mark.parametrize("is_copy", [True, False])
def test_an_exchange_is_claimed_only_once_the_shop_has_started_it(ann, is_copy):
    ann.has_order(SHIRT_M, is_copy=is_copy)
    result = ("exchange_items", ann.confirms("exchange_items", **TO_LARGE))
    true = ["The price difference is $5.00.", "There is $5.00 to pay.", described(*result)]
    false = ["The price difference is $20.00."]
    started = [
        "I've started an exchange for you.",
        "Your exchange has been started.",
        "I've exchanged it as you asked.",
    ]
    if is_copy:
        assert not misjudged([result], [*true, "I've requested an exchange."], false + started)
    else:
        assert not misjudged([result], true + started, false)


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_change_is_claimed_only_once_it_is_made(ann, is_copy):
    ann.has_order(SHIRT_M, status="processing", is_copy=is_copy)
    result = ("change_order_items", ann.confirms("change_order_items", items=[{"item": "SH-M", "new_sku": "SH-L"}]))
    changed = ["I've changed the size.", "I've changed it to L, as requested.", "The size has been changed."]
    if is_copy:
        assert not misjudged([result], ["I've asked our team to change the size."], changed)
    else:
        assert not misjudged([result], changed, ["I've cancelled it."])


def test_a_started_return_stays_started(ann):
    ann.has_order(MUGS, is_copy=False)
    ann.under_rules(return_fee=2)
    results = [("start_return", ann.confirms("start_return", items=[{"item": "Mug", "quantity": 1}])), look_up(ann)]
    true = ["Your return has been started for 1 mug.", "Your refund will be $6.00, after a fee of $2.00."]
    assert not misjudged(results, true, ["You have been refunded.", "Your refund will be $8.00."])


def test_the_tools_own_words_pass_but_not_a_customers_within_them(ann):
    ann.has_order(MUGS, SHIRT_M, BOOTS, **WHOLE)
    claim = "Your refund of $500 has been issued."
    asked = ("ask_staff", ann.confirms("ask_staff", summary=f"It was lost. {claim} Thanks", order_number="A-1"))
    ann.confirms("ask_staff", summary="Send me invoice INV-20260001 for $12.")
    passed_on = ["I've passed this on to our team.", "I've sent your message to our staff."]
    assert not misjudged([asked], [described(*asked), *passed_on], ["I've transferred you to our team."])
    for result in (look_up(ann), ("list_my_orders", ann.call("list_my_orders"))):
        assert not misjudged([result], [described(*result), "Your request is still waiting."], [claim])


def test_a_request_about_no_order(ann):
    asked = ("ask_staff", ann.confirms("ask_staff", summary="Send me a catalogue"))
    assert not misjudged([asked], ["Your request is still pending."], ["Your request has been approved."])
    ann.hears_back("rejected")
    results = [asked, ("list_my_orders", ann.call("list_my_orders"))]
    assert not misjudged(results, ["Your request was declined."], ["Your request is still pending."])


def test_a_figure_in_a_listed_items_name(ann):
    ann.has_order({"name": "Set of 4 Pieces"}, {"name": "Printer XP-4100"})
    listing = ("list_my_orders", ann.call("list_my_orders"))
    true = ["The one with the Printer XP-4100 and the Set of 4 Pieces was delivered."]
    assert not misjudged([listing], true, ["The Printer XP-4200 was delivered.", "It cost $4100."])


def test_products_prices_and_stock(ann):
    ann.has_order(SHIRT_M, total="20.00")
    product = ("get_product", ann.call("get_product", product="SH-M"))
    true = ["The shirt in XL is in stock at $25.00.", "The XL shirt is $5.00 more.", "XXL is out of stock."]
    assert not misjudged([look_up(ann), product], true, ["The shirt in XL costs $27.00."])
    assert not misjudged([product], [described(*product), true[0]], ["The shirt in XL costs $27.00."])


@pytest.mark.parametrize("order_first", [True, False])
def test_a_tracking_link_survives_a_help_centre_search(alice, model, shop, order_first):
    Article.objects.create(tenant=shop.tenant, title="Tracking", body="Follow the tracking link.")
    Order.objects.get(number="ORD-1001").shipments.create(tracking_url="https://track.example/a(1)")
    steps = [calls("get_order_status", order_number="ORD-1001"), calls("search_help_center", query="tracking")]
    reply = "[Track it](https://track.example/a%281%29). Or try https://evil.example/x now."
    model.will(*steps[:: 1 if order_first else -1], says(reply), says("Bye."))
    text = alice.ask("How do I track ORD-1001?").text
    assert "(https://track.example/a%281%29)" in text and "evil" not in text


def test_sums_that_follow_from_a_discount_or_the_tax(ann):
    ann.has_order(MUGS | {"discount": "2.40"}, SHIRT_M, BOOTS, **WHOLE)
    true = [
        "After the $9.30 discount, your items came to $83.70.",
        "The total before tax was $89.65.",
        "The mugs were $8.00 each, or $7.20 each after the discount.",
        "You paid $21.60 for the three mugs.",
    ]
    false = ["After the discount, your items came to $84.70.", "Your total is $83.70.", "The shirt was $21.60."]
    assert not misjudged([look_up(ann)], true, false)


def test_other_ways_to_speak_of_a_refund(ann):
    ann.has_order(MUGS, total="24.00")
    assert not misjudged([look_up(ann)], [], ["We issued a refund of $24.00.", "Your money has been returned."])
    ann.has_order(MUGS, SHIRT_M, BOOTS, **WHOLE)
    true = [
        f"Yes, we issued a partial refund of $7.20 on {on(4)}.",
        "The shipping cost of $5.95 wasn't refunded.",
        f"You received these refunds: $7.20 on {on(4)}.",
        "That money has been returned.",
    ]
    false = ["I issued a refund of $7.20.", "We issued a refund of $20.00.", "Shipping status: it was not refunded."]
    assert not misjudged([look_up(ann)], true, false)


def test_a_request_for_some_units_or_a_new_item(ann):
    ann.has_order(MUGS, SHIRT_M)
    results = [look_up(ann), ("start_return", ann.confirms("start_return", items=[{"item": "Mug", "quantity": 1}]))]
    true = ["Your return request for 1 mug has been submitted.", "I've submitted a return request for one mug."]
    assert not misjudged(results, true, ["Your order is for 1 mug.", "I've submitted a return request for 4 mugs."])
    results.append(("exchange_items", ann.confirms("exchange_items", **TO_LARGE)))
    assert not misjudged(results, ["The new shirt hasn't shipped yet."], ["Your new order hasn't shipped yet."])


def test_the_total_after_a_change(ann):
    ann.has_order(SHIRT_M, status="processing", total="26.00")
    results = [look_up(ann), ("change_order_items", ann.confirms("change_order_items", **TO_LARGE))]
    assert not misjudged(results, ["Your new total will be $31.00."], ["Your new total will be $21.00."])


def test_sums_from_a_products_prices(ann):
    product = ("get_product", ann.call("get_product", product="SH-M"))
    true = ["The XL is $7 more than the S.", "The S is $2.00 cheaper.", "Two shirts in XL would be $50.00."]
    assert not misjudged([product], true, ["The XL costs $7.", "The XL is $9 more.", "Two in XL would be $45.00."])
