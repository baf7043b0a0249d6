"""Everyday words, said to the scripted provider in the demo shop. The fact check is on."""

import pytest
from django.template.loader import render_to_string

from agents.models import WithheldStatement
from chatsite.tenants.models import Storefront, Tenant
from chatsite.tenants.scope import tenant_scope
from conversations.management.commands.demo import SUGGESTIONS
from orders import demo
from orders.models import Order, OrderRequest, Product
from orders.requests import records
from orders.scripted import addresses
from orders.tools import lookups
from tests.support.clients.guests import verified
from tests.support.records.shops import TODAY


@pytest.fixture
def shop(shop):
    Tenant.objects.update(rate_limit="1000/m", token_limit="10000000/d")
    with tenant_scope(shop.tenant.pk):
        demo.add_detailed_demo_orders(TODAY)
        demo.add_demo_products()
        demo.add_demo_articles()
        demo.add_demo_rules()
    yield shop
    assert list(WithheldStatement.objects.values_list("text", "reason")) == []


@pytest.fixture
def guest(shop):
    shop.set(Storefront, allows_guests=True)
    return shop.guest()


def last_answer(client, messages):
    """The answer to the last of the messages, which " / " separates, with what it asks to confirm."""
    conversation = None
    for message in messages.split(" / "):
        answer = client.ask(message, conversation)
        conversation = answer.conversation
    return "\n".join([answer.text, *(f"Confirm: {data['summary']}" for data in answer.all("approval"))])


def misses(client, table):
    answers = {messages: last_answer(client, messages) for messages in table}
    return {messages: answer for messages, answer in answers.items() if table[messages] not in answer}


def test_it_finds_the_order_that_is_meant(alice):
    assert not misses(alice, {
        "where's my stuff": "1Z5R27D90342186754",
        "can you help me check the status of my order?": "1Z5R27D90342186754",
        "when will the teapot arrive?": "771204975530",
        "where is the teapot?": "771204975530",
        "has my grindr shipped": "Order **ORD-1002** is processing. It was placed",
        "where is my latest order": "Order **ORD-1002** is processing. It was placed",
        "Where is my refund for the filters?": "6.00 USD has been refunded",
        "Where is ORD-0994? / who is the carrier?": "FedEx",
        "Where is ORD-0987? / where's my stuff": "1Z5R27D90342186754",
        "Show me my orders": "has shipped (Pour-Over Coffee Kettle, Ceramic Dripper)",
        "Show me my orders / the second one": "1Z5R27D90342186754",
        "Show me my orders / 1001": "1Z5R27D90342186754",
    })  # fmt: skip


def test_it_reaches_the_right_confirmation(alice):
    exchange = "Confirm: Start an exchange for order ORD-0987: 1 × Barista T-Shirt (M) → Barista T-Shirt (L)."
    one_cup = "Confirm: Start a return for order ORD-0987 (1 × Stoneware Cup (Sand))."
    assert not misses(alice, {
        "can I swap the shirt for a large?": exchange,
        "the tshirt is too small, can I get a bigger one": exchange,
        "I want to exchange something / ORD-0987 / the shirt / the large one": exchange,
        "Where is ORD-0987? / change the medium shirt to L": exchange,
        "swap the shirt for an extra large": "Barista T-Shirt (XL)",
        "exchange one cup for green": "1 × Stoneware Cup (Sand) → Stoneware Cup (Green)",
        "can I swap the grinder for the white one": "Confirm: Change the items of order ORD-1002",
        "Where is ORD-1002? / can I have it in walnut instead?": "Hand Coffee Grinder (Walnut)",
        "I want to send back one of the two cups": one_cup,
        "I want to return something / the third one / just one cup": one_cup,
        "I want to return one of the two items / ORD-1001 / the dripper": "(1 × Ceramic Dripper)",
        "return both cups and the shirt": "(1 × Barista T-Shirt (M), 2 × Stoneware Cup (Sand))",
        "I want to return ORD-1001": "(1 × Pour-Over Coffee Kettle, 1 × Ceramic Dripper)",
        "return one cup / actually both": "(2 × Stoneware Cup (Sand))",
        "swap the shirt for a large / no, make it XL": "Barista T-Shirt (XL)",
        "Where is ORD-1001? / cancel the other one": "Confirm: Cancel order ORD-1002",
        "ship it to 10 Downing Street, London SW1A 2AA": "instead: 10 Downing Street, London SW1A 2AA",
        "I want to complain / the driver was rude": "staff: the driver was rude",
        "pls cancle my order": "Confirm: Cancel order ORD-1002",
        "I don't want the grinder any more": "Confirm: Cancel order ORD-1002",
        "change my address / 5 Oak Ave, Austin / 78701": "instead: 5 Oak Ave, Austin 78701",
        "Send my order to 1200 Oak Ave, Austin, TX 78701 instead": "ORD-1002 to this address instead: 1200 Oak Ave",
        "one of the cups arrived broken": "staff, about order ORD-0987: one of the cups arrived broken",
        "I'd like to leave a message for the staff / Do you gift wrap?": "staff: Do you gift wrap?",
    })  # fmt: skip


def test_it_says_why_not_and_lets_the_customer_leave_a_question(alice):
    assert not misses(alice, {
        "swap the shirt for a small": "is not available",
        "exchange the kettle for a copper one": "Pour-Over Coffee Kettle",
        "cancel the kettle": "can't be cancelled",
        "change the address of ORD-1001": "can't be changed",
        "return the hat from ORD-1002": "no return can be started",
        "return the hat from ORD-0987": "What would you like to return",
        "I don't want to cancel": "I won't change anything",
        "I want to return something / never mind": "I'll leave that",
        "I want to return something / What is your return policy?": "within 30 days",
    })  # fmt: skip


def test_it_understands_other_everyday_ways(alice):
    assert not misses(alice, {
        "still waiting on the teapot": "771204975530",
        "show me everything I've bought": "You have 4 orders",
        "can i have the shirt in small instead": "is not available",
        "ORD-0987 says delivered but I never got it": "say “it is missing”",
        "ORD-0987 says delivered but I never got it / it is missing": "staff, about order ORD-0987",
        "any idea when I'll get the grinder": "Order **ORD-1002** is processing",
        "I put in the wrong zip code": "Where should order **ORD-1002** go",
        "I got the wrong teapot": "Confirm: Send this to the shop's staff",
        "I don't want to keep the shirt, please return it": "(1 × Barista T-Shirt (M))",
        "does the kettle work on induction?": "induction hobs",
        "how do i get limescale out of my kettle": "white vinegar",
        "how do I pay": "We accept Visa",
        "is the copper kettle in stock": "59.00 USD",
        "got any teapots / what colours?": "Red: 58.00 USD",
        "what do you sell / the second one": "gooseneck",
        "return the shirt but keep the cups": "(1 × Barista T-Shirt (M))",
        "return everything in ORD-1001 except the kettle": "(1 × Ceramic Dripper)",
        "keep the dripper and send back the kettle": "(1 × Pour-Over Coffee Kettle)",
    })  # fmt: skip


def test_small_talk_does_not_hide_a_request(alice):
    assert alice.ask("this bot is useless, I want your manager").all("handoff")


def test_a_question_about_a_return_starts_none(alice):
    for question in ("what would my refund be?", "how much would I get back if I return the shirt?"):
        answer = alice.ask(question)
        assert not answer.approval and "before you confirm" in answer.text
    assert "You can start a return until" in alice.ask("how long do I have to send the cups back?").text

    asked = alice.ask("return one cup")
    alice.decide(asked.approval, True)
    assert "Expected refund: 9.05 USD" in alice.ask("what will my refund be?", asked.conversation).text


def test_a_request_names_the_order_last_shown_only_if_it_is_about_that(alice):
    assert not misses(alice, {
        "Where is ORD-1001? / I want to complain, your website keeps crashing": "staff: I want to complain",
        "Where is ORD-1001? / I want to complain / nobody answers mails": "staff: nobody answers",
        "Where is ORD-1001? / your website is broken": "staff: your website",
        "Where is ORD-1001? / I need an invoice": "about order ORD-1001",
        "Where is ORD-1001? / it doesn't work": "about order ORD-1001",
    })  # fmt: skip


def test_the_staffs_answer_ends_before_what_follows(shop, alice):
    for message in ("I need an invoice for ORD-1001", "the kettle is dented"):
        alice.decide(alice.ask(message).approval, True)
    with tenant_scope(shop.tenant.pk):
        for request in OrderRequest.objects.all():
            records.close_by_staff(request, "done", "sam", "sent by mail")
    assert alice.ask("Where is ORD-1001?").text.count("The shop says: sent by mail.\n\n") == 2


def test_news_of_a_request_does_not_interrupt_a_question(shop, alice):
    first = alice.ask("I need an invoice")
    alice.decide(first.approval, True)
    alice.ask("I want to return something", first.conversation)
    with tenant_scope(shop.tenant.pk):
        records.close_by_staff(OrderRequest.objects.get(), "done", "sam", "")
    (approval,) = alice.ask("one of the cups", first.conversation).all("approval")
    assert "1 × Stoneware Cup" in approval["summary"]
    assert not alice.decide(approval["approvalId"], False).approval


def test_orders_are_looked_up_where_their_list_names_no_items(alice, monkeypatch):
    monkeypatch.setattr(lookups, "_in_brief", lambda order: {"order_number": order.number, "status": order.status})
    assert "Barista T-Shirt (L)" in last_answer(alice, "can I swap the shirt for a large?")


def test_a_guest_can_ask_about_products(guest):
    assert not misses(guest, {
        "Which colours does the grinder come in?": "Walnut: 99.00 USD",
        "do you have the shirt in large?": "L: 22.00 USD, available",
        "how much is the kettle": "49.00 USD",
        "tell me about the teapot / does it come in red?": "Red: 58.00 USD",
        "paper filters": "6.00 USD",
        "how much is the grinder / and the kettle?": "49.00 USD",
        "how much is shipping?": "free for orders over $35",
        "Do you sell unicycles?": "couldn't find a product",
        "where's my stuff": "verify your e-mail address",
    })  # fmt: skip


@pytest.mark.parametrize("who", ["alice", "bob", "guest"])
def test_every_suggestion_leads_somewhere(shop, who, request):
    client = request.getfixturevalue(who)
    offered = [line[2:] for line in client.ask("Hello").text.splitlines() if line.startswith("- ")]
    assert len(offered) >= 3 and ("Show me my orders" in offered) == (who != "guest")
    for suggestion in (*offered, *SUGGESTIONS.splitlines()):
        answer = client.ask(suggestion)
        assert answer.tools or (who, suggestion) == ("guest", "Where is my order?"), suggestion
        assert not [words for words in ("couldn't", "I can't", "There is no") if words in answer.text], suggestion


def test_the_guests_address_on_the_demo_page_has_an_order(guest):
    assert demo.GUEST_EMAIL in render_to_string("demo_storefront.html")
    with verified(guest, demo.GUEST_EMAIL) as known:
        assert "ORD-5001" in known.ask("Where is my order?").text


def test_setting_up_again_keeps_what_was_changed(shop):
    Product.objects.filter(name="Paper Filters").update(name="Filters")
    Order.objects.filter(number="ORD-0994").update(status="delivered")
    with tenant_scope(shop.tenant.pk):
        demo.add_demo_products()
        demo.add_detailed_demo_orders(TODAY)
    assert (
        Product.objects.filter(name="Filters").exists() and Order.objects.get(number="ORD-0994").status == "delivered"
    )


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Change ORD-7 to 9 Alder Close, Norwich NR2 4AB", "line1=9 Alder Close; city=Norwich; postcode=NR2 4AB"),
        ("12 Oak Street San Jose CA 95112", "line1=12 Oak Street; city=San Jose; postcode=95112; region=CA"),
        (
            "it is Hauptstraße 5, 10115 Berlin, Germany",
            "line1=Hauptstraße 5; city=Berlin; country=Germany; postcode=10115",
        ),
        (
            "Send it to Jo Lee, 3 Elm St., Apt 4, Reno, NV, 89501. Thanks!",
            "line1=3 Elm St; city=Reno; name=Jo Lee; line2=Apt 4; region=NV; postcode=89501",
        ),
        ("I want to change the address of order 12", ""),
    ],
)
def test_an_address_is_read_field_by_field(text, fields):
    assert "; ".join(f"{name}={part}" for name, part in (addresses.read([text]) or {}).items()) == fields
