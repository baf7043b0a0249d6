"""Replies that rest on an article's words or on an order's items, in the six languages."""

import json
import re
from datetime import date

import pytest

from agents import registry
from agents.core import Message
from agents.facts.evidence.conversation import Evidence
from benchmarks.claims import through_gate

TODAY = date(2027, 1, 4)
HELP = """# Contact
Phone 0117 496 0382, Monday to Friday, 9am to 5pm. Phone support is in English only.

Our showroom at 31 Colston Road is open Tuesday to Saturday, 10am to 4pm.

# Returns
Items must be in their original packaging.
We inspect a return within 3 working days. Your bank then needs 7 working days.
The original delivery charge is not refunded. Cancelled orders are refunded in full, including delivery.

# Warranty
Kettles have a 2-year warranty, and teapots a 5-year warranty.
The warranty covers defects, but not rust or dents. We do not lend devices.

# Paying
We accept Visa and PayPal. We do not offer instalments. Gift cards are valid for 24 months.

Do you gift wrap? No.

STEEP15 takes 15% off teapots until 17 January 2027. NOEL20 ended on 26 December 2026.
Codes cannot be added after an order is placed.
We ship to France and Germany. We do not ship to Norway."""
ITEMS = [
    {"name": "Cast Iron Teapot", "quantity": 1, "price": "58.00", "options": {"colour": "black", "size": "6 cup"}},
    {"name": "Stoneware Mug", "quantity": 2, "price": "15.00", "options": {"colour": "green"}},
]
ORDER = {
    "order_number": "PK-731",
    "status": "shipped",
    "placed_at": "2026-12-19",
    "shipments": [
        {
            "status": "delivered",
            "shipped_at": "2026-12-21",
            "delivered_at": "2026-12-24",
            "carrier": "DHL",
            "items": [{"name": "Cast Iron Teapot (black, 6 cup)", "quantity": 1}],
        },
        {
            "status": "shipped",
            "shipped_at": "2027-01-02",
            "estimated_delivery": "2027-01-07",
            "carrier": "UPS",
            "items": [{"name": "Stoneware Mug (green)", "quantity": 2}],
        },
    ],
    "address": {"name": "Eva Roth", "line1": "Hammer Straße 57", "city": "Bonn", "country": "DE"},
    "item_count": 3,
    "subtotal": "88.00",
    "shipping_cost": "4.00",
    "discount": "8.80",
    "total": "83.20",
    "currency": "EUR",
    "items": ITEMS,
}


def wrongly_judged(tool, result, question, true, false):
    messages = [Message("user", question), Message("tool", json.dumps(result), tool=tool)]
    evidence = Evidence("", messages, registry.tools.values(), "en")
    faults = {reply: through_gate(evidence, re.findall(".{1,4}", reply, re.S), TODAY)[1] for reply in (true, false)}
    return [(reply, fault) for reply, fault in faults.items() if bool(fault) == (reply == true)]


@pytest.mark.parametrize(
    ("question", "true", "false"),
    [
        ("Can I call?", "The showroom is open on Saturdays.", "No problem, the phone line is also open on Saturdays."),
        ("Quand puis-je appeler ?", "Appelez du lundi au vendredi, de 9 h à 17 h.", "Appelez du lundi au samedi."),
        ("Auf Deutsch?", "Ich helfe Ihnen gern hier auf Deutsch.", "Am Telefon sprechen wir auch Deutsch."),
        ("Waar?", "De showroom is aan de Colston Road 31.", "De showroom is aan de Kerkstraat 42."),
        (
            "When is the refund?",
            "Inspection takes 3 working days and your bank 7 working days. So allow 10 working days.",
            "They'll refund it within the hour.",
        ),
        (
            "Krijg ik bij een retour alles terug?",
            "De oorspronkelijke verzendkosten krijg je niet terug.",
            "Je krijgt ook de oorspronkelijke verzendkosten terug.",
        ),
        (
            "¿Y si cancelo?",
            "Los pedidos cancelados se reembolsan íntegramente, incluidos los gastos de envío.",
            "Sí, también enviamos a Noruega.",
        ),
        ("Garantie?", "Auf Teekannen gibt es 5 Jahre Garantie.", "Auf Wasserkocher gibt es 5 Jahre Garantie."),
        ("Was ist abgedeckt?", "Abgedeckt sind Defekte, nicht aber Rost.", "Auch Rost ist abgedeckt."),
        ("E la scatola?", "Serve l'imballo originale.", "Non si preoccupi, l'imballo originale non è necessario."),
        ("What meanwhile?", "We don't lend devices, I'm afraid.", "We'll lend you a kettle."),
        ("Posso pagare a rate?", "No, non offriamo rate.", "Sì, puoi pagare a rate senza interessi."),
        ("Kan ik met iDEAL betalen?", "Nee, wel met Visa en PayPal.", "Ja hoor, iDEAL wordt geaccepteerd."),
        ("Do gift cards expire?", "They are valid for 24 months.", "Our gift cards never expire."),
        ("Can you wrap it?", "We don't gift wrap.", "Yes, we gift wrap."),
        ("What is STEEP15 for?", "STEEP15 takes 15% off teapots.", "STEEP15 takes 15% off teapots and kettles."),
        ("NOEL20 fails", "Sorry about that! NOEL20 ended on 26 December.", "NOEL20 ist weiterhin gültig."),
        ("I forgot STEEP15", "The code can't be added afterwards.", "The code can still be applied."),
    ],
)
def test_an_article_supports_only_what_it_says(question, true, false):
    passages = {"passages": [{"title": "Help", "url": "https://shop.example.com/help", "text": HELP}]}
    assert wrongly_judged("search_help_center", passages, question, true, false) == []


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("- 1 × Cast Iron Teapot (6 cup)", "- 3 × Stoneware Mug"),
        ("Sie haben eine Teekanne und zwei Tassen bestellt.", "Sie haben eine Teekanne und einen Toaster bestellt."),
        ("La théière est noire, et les tasses sont vertes.", "La théière de votre commande est verte."),
        ("Your teapot is in black.", "Your teapot is in walnut."),
        ("Uno de los dos paquetes ya se ha entregado.", "Los dos paquetes constan como entregados."),
        ("The mugs are in the UPS parcel.", "The teapot and the mugs are in one parcel."),
        ("The teapot was delivered on Christmas Eve.", "The teapot was delivered on New Year's Eve."),
        ("Die Teekanne ist zugestellt, die Tassen sind seit dem 2. Januar unterwegs.", "Die Tassen sind zugestellt."),
        ("You saved €8.80, and you paid €83.20 with shipping.", "You saved €15.00."),
        ("Shipping was €4.00, and the mugs cost €30.00 before the discount.", "Shipping was €15.00."),
        ("I have checked it for you.", "I have laminated the label for you."),
        ("I've checked your order and found two parcels.", "I've checked your order and booked a new delivery."),
        ("I've checked your order and listed the items.", "I've looked at it and laminated the label."),
        ("Puedes avisar a UPS.", "He avisado a UPS de que no estarás."),
        ("You can keep an eye on your inbox.", "I'll keep an eye on it for you."),
        ("The teapot and the mugs have shipped.", "The mugs and the teapot were delivered."),
        ("Each mug cost €15.00.", "Each mug cost €30.00."),
        ("Es geht an Eva Roth, Hammer Straße 57, Bonn.", "Es geht an Eva Roth, Hammer Straße 75, Bonn."),
        ("It is on its way.", "It was held up by a strike."),
    ],
)
def test_an_order_supports_only_what_it_holds(true, false):
    assert wrongly_judged("get_order_status", ORDER, "About PK-731", true, false) == []


@pytest.mark.parametrize(
    ("article", "question", "true", "false"),
    [
        (
            HELP,
            "Does NOEL20 work?",
            "Sure, let me check NOEL20 for you.",
            "NOEL20 is valid until the end of the month.",
        ),
        (HELP, "Does NOEL20 work?", "I can help with that.", "Yes, NOEL20 works and has not expired."),
        (HELP, "And STEEP15?", "Enter STEEP15 at checkout and you are all set.", "STEEP15 takes 15% off any item."),
        (
            "SAVE10 gives 10% off from 1 December 2026 until further notice.\n\n"
            "OLD5 gives 5% off. It is valid until 26 December 2026.",
            "Any codes?",
            "SAVE10 gives you 10% off.",
            "OLD5 gives you 5% off.",
        ),
        (
            "Our phone line is open Sunday to Thursday, 9am to 5pm.",
            "When can I call?",
            "You can call us on Tuesday.",
            "The phone line is open Sunday to Friday, 9am to 5pm.",
        ),
        (HELP, "And the postage?", "The original delivery charge is non-refundable.", "Yes, we refund the delivery."),
        (HELP, "And the postage?", "We keep the original delivery charge when we refund a return.", "It is free."),
        (
            "You can start a return within 30 days. Items must be unused, and final-sale items can't be returned.",
            "What is your return policy?",
            "Unused items can be returned.",
            "Final-sale items can be returned too.",
        ),
        (HELP, "Is rust covered?", "Rust and dents fall outside the warranty.", "Teapots have a ten-year warranty."),
        (HELP, "Why did my card not work, what can I use?", "You can use:\n- Visa\n", "You can use:\n- Klarna\n"),
        (HELP, "How can I pay?", "We accept Visa, but not Klarna.", "We accept Klarna, but not cheques."),
        (HELP, "How can I pay?", "Instalments are not offered.", "You can pay in instalments with no interest."),
    ],
)
def test_a_rule_may_be_told_in_any_words_but_not_changed(article, question, true, false):
    passages = {"passages": [{"title": "Help", "url": "https://shop.example.com/help", "text": article}]}
    assert wrongly_judged("search_help_center", passages, question, true, false) == []


@pytest.mark.parametrize(
    "true",
    [
        "The teapot has arrived and the mugs are in the other parcel.",
        "The teapot has arrived and the parcel with the mugs is still on its way.",
        "The teapot and the mugs were shipped in different parcels.",
        "Die Teekanne und die Tassen kommen in getrennten Paketen.",
        "I have pulled up your order.",
        "I've located your order PK-731.",
        "I've included the tracking details below.",
    ],
)
def test_two_parcels_and_a_look_up_may_be_told(true):
    assert wrongly_judged("get_order_status", ORDER, "About PK-731", true, "I've booked a courier to check it.") == []


@pytest.mark.parametrize(
    ("size", "true", "false"),
    [
        ("42", "The boots are size EU 42.", "The boots are size EU 43."),
        ("9", "The boots are size UK 9.", "The boots are size 10.5."),
        ("XXXS", "The boots are size XXXS.", "The boots are XL."),
        ("Medium", "The boots are size M.", "The boots are size L."),
        ("750ml", "The boots hold 0.75 l.", "The boots hold 0.5 l."),
    ],
)
def test_a_size_in_any_notation(size, true, false):
    items = [{"name": "Hill Boots", "quantity": 1, "price": "88.00", "options": {"size": size}}]
    order = {name: value for name, value in ORDER.items() if name != "shipments"} | {"items": items}
    assert wrongly_judged("get_order_status", order, "Which did I order?", true, false) == []
