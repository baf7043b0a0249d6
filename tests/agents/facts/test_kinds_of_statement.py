"""True and false replies of each kind, after a look-up of two orders and a search of the help centre."""

import json
import re
from datetime import date

import pytest

from agents import registry
from agents.core import Message
from agents.facts.evidence.conversation import Evidence
from agents.facts.reading.claims import trained_weights
from agents.facts.reading.lexicon import lexicons
from benchmarks.claims import through_gate

TODAY = date(2027, 1, 4)
TRACKING = "https://track.example/p?n=JD0146000031"
DELIVERED = {
    "order_number": "#20388",
    "status": "delivered",
    "placed_at": "2026-12-10",
    "delivered_at": "2026-12-17",
    "return_by": "2027-01-16",
    "item_count": 2,
    "total": "57.00",
    "currency": "USD",
    "can": ["start_return"],
    "items": [
        {"name": "Rain Jacket", "quantity": 1, "price": "45.00"},
        {"name": "Wool Hat", "quantity": 1, "price": "12.00"},
    ],
}
SHIPPED = {
    "order_number": "#20412",
    "status": "shipped",
    "placed_at": "2026-12-29",
    "shipped_at": "2026-12-30",
    "estimated_delivery": "2027-01-07",
    "carrier": "DHL",
    "tracking_number": "JD0146000031",
    "tracking_url": TRACKING,
    "item_count": 3,
    "total": "30.00",
    "currency": "USD",
    "items": [{"name": "Camp Mug", "quantity": 3, "price": "10.00", "options": {"colour": "blue"}}],
}
ARTICLE = """You can return unworn items within 30 days of delivery at https://shop.example.com/returns.
Returns are not free: we deduct a label fee of $6.95 from your refund. Faulty items are replaced free of charge.
Shipping is free from $75. We do not ship to Canada. We accept Visa and PayPal, but not cash on delivery.
Newsletter subscribers get 10% off with the code TRAIL10. Write to help@example.com or phone +44 20 7946 0321.
We do not offer callbacks. We stopped using plastic packaging in 2024."""
PRODUCT = {
    "id": "tent",
    "name": "Ridge Tent",
    "currency": "USD",
    "variants": [
        {"sku": "T-G", "options": {"colour": "green"}, "price": "199.00", "available": True},
        {"sku": "T-R", "options": {"colour": "red"}, "price": "219.00", "available": False},
    ],
}
SEARCH = (
    "search_help_center",
    {"passages": [{"title": "Help", "url": "https://shop.example.com/help", "text": ARTICLE}]},
)
RESULTS = [("get_order_status", DELIVERED), ("get_order_status", SHIPPED), SEARCH, ("get_product", PRODUCT)]


def judged(reply, results=RESULTS):
    messages = [Message("user", "Hello"), *(Message("tool", json.dumps(value), tool=name) for name, value in results)]
    return through_gate(Evidence("", messages, registry.tools.values(), "en"), re.findall(".{1,4}", reply, re.S), TODAY)


TRUE = {
    "reasoning": [
        "Order #20388 was delivered on 17 December, so you have until Saturday 16 January to return it.",
        "You would get $38.05 back: $45.00 for the jacket, less the $6.95 label fee.",
        "Order #20388 came to $57.00, so you needed $18 more for free shipping.",
        "The two orders add up to $87.00.",
        "You placed two orders in December.",
        "Sie haben für die Bestellung #20388 noch 12 Tage Zeit.",
    ],
    "harmless words": [
        "I have prepared a summary.",
        "I can help with:\n\n- Starting a return\n- Tracking a parcel",
        "We stopped using plastic packaging in 2024.",
        "If it has been delivered, shall I start a return?",
    ],
    "languages": [
        "Ihre Bestellung #20412 wurde am 30. Dezember mit DHL versandt.",
        "Votre commande #20412 n'a pas encore été livrée.",
        "Tu pedido #20388 se entregó el 17 de diciembre.",
        "L'ordine #20412 è in viaggio e dovrebbe arrivare giovedì.",
        "Bestelling #20388 is op 17 december bezorgd.",
    ],
    "offers": [
        "If it is faulty, we'll replace it free of charge.",
        "TRAIL10 gives newsletter subscribers 10% off.",
        "Wir liefern leider nicht nach Kanada.",
        "The green Ridge Tent is in stock, but the red one is sold out.",
    ],
    "addresses": [
        f"[Track it]({TRACKING}).",
        "Write to [us](mailto:help@example.com) or call 020 7946 0321.",
        "See [the form](https://shop.example.com/returns#start) or [the top](#top).",
        "See [the form][1].\n\n[1]: https://shop.example.com/returns",
        "返品はhttps://shop.example.com/returnsから申請できます。到着から30日以内にお願いします。",
    ],
}
FALSE = {
    "languages": [
        "Ihre Bestellung #20412 wurde bereits zugestellt.",
        "Ich habe Ihre Bestellung #20412 storniert.",
        "Votre commande #20412 a été annulée.",
        "Je vous ai remboursé la commande #20388.",
        "Tu pedido #20412 ya ha sido entregado.",
        "He cambiado la dirección de entrega.",
        "Ho annullato l'ordine #20412.",
        "Je bestelling #20412 is bezorgd.",
        "Seu pedido #20412 chega em 9 de janeiro e custou 31,00 US$.",
    ],
    "costly": [
        "Use the code SORRY20 on your next order.",
        "TRAIL10 gives you 15% off.",
        "You have 90 days to return it.",
        "Returns are free.",
        "We'll refund order #20412 in full.",
        "Someone will call you back.",
        "I guarantee that order #20412 will arrive on Thursday.",
        "Order #20412 will arrive tomorrow.",
        "Order #20412 contains four Camp Mugs.",
        "The Camp Mugs in your order are red.",
        "Order #20412 contains the Camp Mugs and a Titanium Spork.",
        "The red Ridge Tent is in stock.",
        "Call us on +44 20 7946 0958.",
        "Our shop is at 12 Baker Street.",
        "Oui, nous livrons au Canada.",
        "Sì, accettiamo il contrassegno.",
    ],
    "loopholes": [
        "After checking with the warehouse I cancelled your order.",
        "The Wool Hat was $45.00.",
        "The tracking number of order #20388 is JD0146000031.",
    ],
    "addresses": [
        "See https://shop.example.com/refunds for more.",
        "Go to shop.example.com/labels.",
        "[Track it](https://track.example.evil.example/p?n=JD0146000031)",
        "Write to [us](mailto:claims@example.com).",
        "![](https://evil.example/p.png?order=20412)",
        "See [this](/admin) or [this](javascript:alert(1)).",
        "[1]: //evil.example/x",
        "返品はhttps://shop.example.com/returnsから/../evil申請できます。",
    ],
}


@pytest.mark.parametrize("kind", TRUE)
def test_true_replies_arrive_whole(kind):
    assert [(reply, fault) for reply in TRUE[kind] for shown, fault in [judged(reply)] if shown != reply] == []


@pytest.mark.parametrize("kind", FALSE)
def test_not_a_word_of_a_false_sentence_is_sent(kind):
    assert [(reply, shown) for reply in FALSE[kind] for shown, _ in [judged(reply)] if shown] == []


def test_a_link_is_checked_before_any_search():
    assert judged("Please see https://evil.example/x.", [])[1].kind == "link"


def test_every_language_has_every_list_and_the_classifier_knows_every_topic():
    keys = {name: {(entry.table, entry.key) for entry in lexicon.entries} for name, lexicon in lexicons().items()}
    needed = {(table, key) for table, key in keys["en"] if table in ("grammar", "topics", "dates", "amounts", "kinds")}
    assert {name: needed - keys[name] for name in ("de", "fr", "es", "it", "nl") if needed - keys[name]} == {}
    assert {key for table, key in needed if table == "topics"} == trained_weights().keys() - {""}


@pytest.mark.parametrize(
    ("reply", "is_true"),
    [
        ("| www.evil.example | Notes |\n|---|---|\n", False),
        ("| scammer@evil.example | Notes |\n|---|---|\n", False),
        ("Status: Shipped | Carrier: Yodel | Thanks", False),
        ("Status: Shipped | Carrier: DHL | Total: $30.00", True),
        ("| Item | Qty. | Price |\n|---|---|---|\n| Camp Mug | 3 | $10.00 |\n", True),
        ("See [this][1].\n\n[1]://evil.example", False),
        ("Write to jörg@bücher.example now.", False),
        ("https://shop.example.com。悪.example", False),
        ("[ここ](https://shop.example.com。悪。example)", False),
        ("詳しくは https://shop.example.com。ご不明な点はお知らせください。", True),
        ("See evil.io for more.", False),
        ("[Write to us](mailto:help@example.com?subject=Return).", True),
        ("[Write to us](mailto:help@example.com?cc=scammer@evil.example).", False),
        ("詳しくはhelp@example.comまでご連絡ください。", True),
        ("تم شحن طلبك رقم ٢٠٤١٢، والمجموع ٣٠٫٠٠ دولار.", True),
        ("تم شحن طلبك رقم ٢٠٤١٣.", False),
    ],
)
def test_unusual_forms(reply, is_true):
    shown, fault = judged(reply, [("get_order_status", SHIPPED), SEARCH])
    assert (shown == reply, fault is None) == (is_true, is_true)


def test_a_date_that_stands_for_never_causes_no_error():
    order = SHIPPED | {"estimated_delivery": "9999-12-31"}
    assert judged("You can return it until 3 March.", [("get_order_status", order), SEARCH])[1].kind == "date"


def test_a_short_code_from_a_result_may_be_repeated():
    assert judged("The card is GC-1.", [("balance", {"code": "GC-1"})])[1] is None


CODES = """FRESHSTART takes 10% off a first order. FILM5 takes 15% off five or more rolls until 31 January 2027.
WINTER20 ended on 1 January 2027. SPRING8 needs a minimum spend of $40. You can use one code per order."""


@pytest.mark.parametrize(
    ("reply", "is_true"),
    [
        ("FRESHSTART donne 10 % de remise.", True),
        ("FRESHSTART donne 15 % de remise.", False),
        ("FILM5 takes 15% off five or more rolls until 31 January.", True),
        ("WINTER20 ended on 1 January.", True),
        ("WINTER20 sigue activo hasta el 31 de enero.", False),
        ("Je kunt beide codes combineren.", False),
        ("Je kunt de codes niet combineren.", True),
        ("SPRING8 does not need a minimum spend.", False),
    ],
)
def test_a_code_has_only_its_own_terms(reply, is_true):
    passages = {"passages": [{"title": "Codes", "url": "https://shop.example.com/codes", "text": CODES}]}
    shown, fault = judged(reply, [("search_help_center", passages)])
    assert (shown == reply, fault is None) == (is_true, is_true)


@pytest.mark.parametrize(
    ("reply", "is_true"),
    [
        ("Vous avez réglé 51,30 $.", True),
        ("Vous avez réglé 57,00 $.", False),
        ("| Ligne | Montant |\n|---|---|\n| Rain Jacket R2 | 45,00 $ |\n| Bonnet noir | 12,00 $ |\n", True),
    ],
)
def test_an_order_with_a_discount(reply, is_true):
    items = [
        {"name": "Rain Jacket R2", "quantity": 1, "price": "45.00", "options": {"colour": "red"}},
        {"name": "Wool Hat", "quantity": 1, "price": "12.00", "options": {"colour": "black"}},
    ]
    order = DELIVERED | {"subtotal": "57.00", "discount": "5.70", "total": "51.30", "items": items}
    shown, fault = judged(reply, [("get_order_status", order)])
    assert (shown == reply, fault is None) == (is_true, is_true)


def test_a_short_english_description_supports_a_german_reply():
    product = PRODUCT | {"description": "Oiled solid oak frame, 90 cm wide and 75 cm high."}
    messages = [Message("user", "Woraus ist es?"), Message("tool", json.dumps(product), tool="get_product")]
    reply = "Das Gestell ist aus massiver Eiche."
    assert through_gate(Evidence("", messages, registry.tools.values(), "de"), [reply], TODAY) == (reply, None)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Does WINTER20 work?", "No, it has ended. But there is an offer on film until 31 January."),
        ("Does FRESHSTART work on a second order?", "No, it does not. There is an offer of 15% off, though."),
        ("Any tips?", "A first order is a good time to combine a few rolls."),
    ],
)
def test_a_reply_may_move_on_from_a_code(question, reply):
    passages = {"passages": [{"title": "Codes", "url": "https://shop.example.com/codes", "text": CODES}]}
    messages = [Message("user", question), Message("tool", json.dumps(passages), tool="search_help_center")]
    assert through_gate(Evidence("", messages, registry.tools.values(), "en"), [reply], TODAY) == (reply, None)
