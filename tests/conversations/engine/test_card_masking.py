"""Card numbers are masked, and numbers that only look like them are not."""

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.db.backends.utils import CursorWrapper

from agents import registry
from agents.core import tool
from chatsite.lib.cards import mask_cards
from conversations.handoff import records
from conversations.models import Conversation, Message, Run
from orders.models import Order
from tests.support.fakes.models import calls, says

NUMBER, TRACKING, CARD = "4622804428271", "5555555555554444", "4242 4242 4242 4242"
MASKED = "[card ending 4242]"


@pytest.mark.parametrize(
    "text",
    [
        "9400 1560 3056 9309 0259 04",
        "9400 4242 4242 4242 4242 18",
        "420 90210 9400 4242 4242 4242 4242 18",
        "4242 4242 4242 4242 9876 54",
        "4242 4242 4242 4242 1227 5678",
        "7012-4242-4242-4242-4242",
        "90210-4242424242424242",
        "DE65 4242 4242 4242 4242 00",
        "IBAN de65 4242 4242 4242 4242 00, thanks",
        "GB04 NWBK 3056 9309 0259 04 is mine",
        "GB04NWBK30569309025904",
        "AT60 4242 4242 4242 4242",
        "DE59  5140  5908  1132  7931  43",
        "Tracking #9400 5556 3792 0652 0301 61",
        "**9400 2356 4768 2976 5708 32**",
        "order 9400 2772 7070 9756 1254 30",
        "4201 6806 9262 8785 2696 8601 4889 9745 97",
        "Tracking #7059 6652 1665 2575 9699",
        "`7059 6652 1665 2575 9699`",
    ],
)
def test_ibans_and_longer_numbers_stay_whole(text):
    assert mask_cards(text) == text
    assert mask_cards(f"{text} and {CARD}") == f"{text} and {MASKED}"


@pytest.mark.parametrize("card", [CARD, CARD.replace(" ", "-"), CARD.replace(" ", "")])
@pytest.mark.parametrize(
    "around",
    [
        *("{} 12/27", "{} 1227", "{} 1227 123", "{} 123", "{} 123 1227", "{} 12 2027 123 90210", "{}-1227-123"),
        *("1227 {}", "12/2027 {}", "12 2027 {}", "123 {}", "ORD-1001 {}", "order 1001 {}", "#1001 {}", "1001\n{}"),
        *("{0} {0}", "{0} 1227 {0} 1228", "{} 2027-01-04", "{}\n5678", "my card is {} 5678", "DE00 {}", "to 12 {}"),
        *("{} 0171 2345678", "{} 0171 234 5678", "020 7946 0958 {}", "+44 20 7946 0958 {}", "#9400 {} 12/27"),
        *("order number 1001 {}", "order no. 1001 {}", "card no. {} 7391", "Card number:\n{} 7391"),
    ],
)
def test_a_card_is_masked_whatever_stands_beside_it(card, around):
    assert mask_cards(around.format(card)) == around.format(MASKED)


def test_an_american_express_card_is_masked_beside_its_longer_code():
    assert mask_cards("7391 3782 822463 10005 90210") == "7391 [card ending 0005] 90210"


@pytest.fixture
def order(shop):
    fields = {"number": f"A-{NUMBER}", "tracking_number": TRACKING}
    return Order.objects.create(tenant=shop.tenant, customer=shop.customers["alice"], **fields)


@pytest.mark.postgresql
def test_a_customers_own_numbers_stay_whole_for_them_alone(order, alice, bob, outsider, model):
    text = f"Is {NUMBER} parcel 5555 5555 5555 4444? I paid with {CARD}"
    alice.ask(text)
    assert model.dialogue() == [("user", text.replace(CARD, MASKED))]
    assert NUMBER in Conversation.objects.get().title
    for stranger in (bob, outsider):
        stranger.ask(text)
        assert model.dialogue() == [("user", f"Is [card ending 8271] parcel [card ending 4444]? I paid with {MASKED}")]


@pytest.mark.postgresql
def test_a_parcels_number_stays_whole_for_its_customer_alone(shop, alice, bob, outsider, model):
    Order.objects.get(number="ORD-1001").shipments.create(tracking_number=TRACKING)
    for client, kept in ((alice, TRACKING), (bob, "[card ending 4444]"), (outsider, "[card ending 4444]")):
        client.ask(f"Where is {TRACKING}?")
        assert model.dialogue() == [("user", f"Where is {kept}?")]


def test_an_order_with_such_a_number_is_found(order, alice):
    assert "processing" in alice.ask(f"Where is order {NUMBER}?").text.lower()


@pytest.mark.postgresql
def test_known_numbers_stay_whole_wherever_cards_are_masked(order, alice, model):
    text, kept = f"{NUMBER} by {CARD}", f"{NUMBER} by {MASKED}"
    answer = alice.ask()
    alice.put(f"/api/runs/{answer.run}/rating", json={"rating": "up", "comment": text})
    assert Run.objects.get().rating_comment == kept
    assert alice.patch(f"/api/conversations/{answer.conversation}", json={"title": text}).json()["title"] == kept

    staff = User.objects.create(username="sam")
    with transaction.atomic():
        records.claim(answer.conversation, staff)
        records.reply(answer.conversation, staff, text)
        records.add_note(answer.conversation, staff, text)
    assert [message.text for message in Message.objects.filter(role__in=("staff", "note"))] == [kept, kept]

    history = [{"role": role, "content": text} for role in ("user", "assistant", "user")]
    alice.post("/v1/chat/completions", json={"model": "support", "messages": history})
    assert model.dialogue()[0][1].count(kept) == 3


@pytest.mark.postgresql
def test_a_number_that_a_tool_gave_stays_whole_in_that_conversation(alice, model):
    @tool(read_only=True)
    async def find_parcel():
        """As a shop's own system would answer."""
        return {"orders": [{"order_number": NUMBER, "tracking_number": TRACKING}], "hint": f"Test with {CARD}"}

    registry.register_tool(find_parcel)
    model.will(calls("find_parcel"), says("Found it."))
    text = f"{NUMBER} and {TRACKING} and {CARD}"
    alice.ask(text, alice.ask().conversation)
    assert model.dialogue()[-1] == ("user", text.replace(CARD, MASKED))
    alice.ask(text)
    assert NUMBER not in model.dialogue()[-1][1]


def test_orders_are_read_only_for_text_that_looks_like_a_card(alice, model, monkeypatch):
    statements, execute = [], CursorWrapper.execute
    monkeypatch.setattr(CursorWrapper, "execute", lambda *call: statements.append(call[1]) or execute(*call))
    alice.ask("Is 9400111899223197428490 for ORD-1001? Call +49 151 2345 6789")
    assert statements and not any("orders_order" in statement for statement in statements)
    alice.ask(CARD)
    assert any("orders_order" in statement for statement in statements)


def test_a_card_after_a_postcode_is_not_taken_for_an_iban():
    """One of these has an IBAN's check digits by chance."""
    assert all(mask_cards(f"SW{number:02} {CARD}").endswith(MASKED) for number in range(100))
