"""Measures the CPU time that the fact check takes for replies of 100 words, and for far longer ones."""

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import django

ROOT = Path(__file__).resolve().parents[1]
WORDS = 100
ORDER = {
    "order_number": "ORD-1001",
    "status": "shipped",
    "placed_at": "2026-12-28",
    "shipped_at": "2026-12-30",
    "estimated_delivery": "2027-01-07",
    "return_by": "2027-01-29",
    "carrier": "UPS",
    "tracking_number": "1Z5R27D90312345678",
    "shipping_cost": "4.50",
    "total": "78.00",
    "currency": "EUR",
    "item_count": 2,
    "items": [{"name": "Steel Kettle", "quantity": 2, "price": "36.75"}],
}
REPLIES = {
    "en, few figures": (
        "Thanks for your patience. Your order ORD-1001 has shipped, and it is on its way to you now. Carriers often "
        "write on the morning of a delivery, so it is worth watching your inbox. When nobody is in, the driver "
        "tends to leave a card that tells you what to do next. The newest details are always on the orders page of "
        "your account. If anything seems wrong once you have opened the box, please take a photo and write to us in "
        "this chat. Is there something else that I can look into for you while we are talking? "
    ),
    "en, many figures": (
        "Thanks for your patience. Your order ORD-1001 shipped with UPS on 30 December and should arrive on "
        "Thursday 7 January. The tracking number is 1Z5R27D90312345678. It holds two Steel Kettles at €36.75 each, "
        "and with €4.50 for shipping the total was €78.00. If nobody is home, the driver normally leaves a card "
        "that explains where to collect the parcel. Should anything look wrong when you open the box, take a photo "
        "and write to us here. You can start a return until 29 January. Is there anything else that I can help you "
        "with while you are here? "
    ),
    "de, many figures": (
        "Vielen Dank für Ihre Geduld. Ihre Bestellung ORD-1001 wurde am 30. Dezember mit UPS versandt und kommt "
        "voraussichtlich am Donnerstag, dem 7. Januar an. Die Sendungsnummer lautet 1Z5R27D90312345678. Sie enthält "
        "zwei Steel Kettle zu je 36,75 €, und mit 4,50 € Versand lag der Gesamtbetrag bei 78,00 €. Falls niemand zu "
        "Hause ist, hinterlässt der Fahrer normalerweise eine Karte mit weiteren Hinweisen. Wenn beim Öffnen etwas "
        "nicht stimmt, machen Sie bitte ein Foto und schreiben Sie uns hier. Die Rückgabefrist endet am 29. Januar. "
        "Kann ich sonst noch etwas für Sie tun, solange Sie hier sind? "
    ),
}


def milliseconds(reply: str, runs: int) -> float:
    """For each 100 words, from reading the result to the last word. The reply comes a word at a time."""
    from claims import after_lookup, through_gate

    pieces, result, best = re.findall(r"\s*\S+|\s+", reply), json.dumps(ORDER), float("inf")
    for _ in range(5):
        started = time.process_time()
        for _ in range(runs):
            shown, fault = through_gate(after_lookup("Where is ORD-1001?", result), pieces)
        best = min(best, time.process_time() - started)
    if shown != reply:
        sys.exit(f"The reply was cut short, so its time would mislead: {fault}")
    return 1000 * best / runs * WORDS / len(reply.split())


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    with tempfile.TemporaryDirectory() as data_dir:
        os.environ.update(DJANGO_SETTINGS_MODULE="chatsite.settings", DATA_DIR=data_dir)
        django.setup()
        for kind, reply in REPLIES.items():
            for times in (1, 10, 100):
                words = len(reply.split()) * times
                print(f"{kind}, {words} words: {milliseconds(reply * times, 100 // times):.2f} ms for each {WORDS}")
