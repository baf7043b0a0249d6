"""Cells in which WooCommerce's exporters pack a whole item, or all of an order's refunds or parcels."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal

import msgspec

from orders.data.checks import is_link
from orders.files.layouts import options
from orders.files.layouts.fields import Fields
from orders.files.tables.cells import Reader

_AFTER_THE_NAME = re.compile(r"\|(?=(?:product_id|sku|quantity|total|sub_total|subtotal|tax|meta):)")
_NEXT_PIECE = re.compile(r"\|(?=[^|:]{1,100}:)")
_NOT_OPTIONS = {
    *("id", "name", "product_id", "variation_id", "sku", "quantity", "total", "sub_total", "subtotal", "price"),
    *("tax", "tax_data", "tax_class", "subtotal_tax", "total_tax", "refunded", "refunded_qty", "meta"),
}
# Spreadsheets leave a packed cell alone, so its numbers are as WooCommerce wrote them.
_NUMBER = re.compile(r"-?\d{1,12}(?:\.\d{1,20})?")
_REFUND = re.compile(r"(?:^|;)(?=amount:[^|;]*\|reason:)")
_SERIALISED_PAIR = re.compile(r's:\d+:"(\w+)";(?:s:\d+:"([^"]*)"|i:(\d+)|N);')
_STATUS_NOTE = re.compile(r"status changed from ([^|]{1,60}?) to ([^|.]{1,60})\.\|date:(\d{4}-\d\d-\d\d)")
_SENT_IN_NOTES = ("Completed", "Shipped", "Delivered")
_SECONDS_IN_A_DAY = 86_400


def item(cell: str, read: Reader) -> Fields:
    """From `name:Cap|sku:C-1|quantity:2|total:40.00|meta:pa_color:blue`."""
    first, *rest = _AFTER_THE_NAME.split(cell, maxsplit=1)
    pairs = [piece.partition(":")[::2] for piece in (first, *(_NEXT_PIECE.split(rest[0]) if rest else ()))]
    given = dict(reversed(pairs))
    if not given.get("name"):
        raise ValueError(f"{cell[:60]!r} does not begin with name:")
    fields = {
        "name": given["name"],
        "sku": given.get("sku") or None,
        "quantity": read.quantity(given.get("quantity") or "1"),
        "subtotal": _amount(given.get("sub_total") or given.get("subtotal") or given.get("total")),
        "total": _amount(given.get("total")),
        "options": options.chosen(_meta(pairs)),
    }
    # These follow the meta, so text that a customer typed may look like one of them.
    if _NUMBER.fullmatch(given.get("refunded", "")):
        fields["refunded"] = Decimal(given["refunded"])
    if _NUMBER.fullmatch(given.get("refunded_qty", "")):
        fields["refunded_quantity"] = abs(int(Decimal(given["refunded_qty"])))
    return {name: value for name, value in fields.items() if value is not None}


def _meta(pairs: list[options.Pair]) -> list[options.Pair]:
    """Newer exports mark each entry with `meta:`, and older ones put it among the item's own fields."""
    marked = [text for name, text in pairs if name == "meta"]
    if not marked:
        return [pair for pair in pairs if pair[0] not in _NOT_OPTIONS]
    found = []
    for text in marked:
        name, _, value = text.partition(":")
        found += options.pairs_in(text) if "=" in name or text.startswith("{") else [(name, value)]
    return found


def _amount(text: str | None) -> Decimal | None:
    if text and not _NUMBER.fullmatch(text):
        raise ValueError(f"{text[:60]!r} is not a number")
    return Decimal(text) if text else None


def refunds(cell: str, read: Reader) -> list[Fields]:
    """From `amount:5.00|reason:Late|date:2027-01-31 10:00:00`, with a semicolon before each further refund."""
    found = []
    for text in filter(None, _REFUND.split(cell)):
        if not text.startswith("amount:"):
            raise ValueError(f"{text[:60]!r} does not begin with amount:")
        _, has_date, day = text.rpartition("|date:")
        if amount := _amount(text.removeprefix("amount:").partition("|")[0]):
            found.append({"amount": amount, "refunded_at": read.date(day) if has_date and day else None})
    return sorted(found, key=lambda refund: refund["refunded_at"] or date.min)


def parcels(cell: str, read: Reader) -> list[Fields]:
    """From what the shipment tracking plugins store, as JSON or as PHP serialises it."""
    found = []
    for entry in _tracking_entries(cell):
        custom = entry.get("custom_tracking_provider")
        link, day = entry.get("custom_tracking_link", ""), entry.get("date_shipped")
        parcel = {
            "carrier": custom or carrier(entry.get("tracking_provider", "")),
            "tracking_number": entry.get("tracking_number"),
            "tracking_url": link if is_link(link) and "%1$s" not in link else None,
            "shipped_at": day and stored_day(day, read),
        }
        if parcel := {name: value for name, value in parcel.items() if value}:
            found.append(parcel)
    return found


def _tracking_entries(cell: str) -> list[dict[str, str]]:
    if cell == "Array":  # PHP's word for a list that an exporter did not write out.
        return []
    if cell.startswith("a:"):
        entries = (_SERIALISED_PAIR.findall(text) for text in re.split(r"i:\d+;a:\d+:\{", cell))
        return [{name: (text or number).strip() for name, text, number in pairs} for pairs in entries]
    try:
        decoded = msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError):
        decoded = None
    # PHP writes a list from which a parcel was removed as an object.
    listed = list(decoded.values()) if isinstance(decoded, dict) else decoded
    if not (isinstance(listed, list) and all(isinstance(entry, dict) for entry in listed)):
        raise ValueError(f"{cell[:60]!r} is not a list of parcels")
    return [{name: str(value).strip() for name, value in entry.items() if value} for entry in listed]


def day_sent(notes: str, read: Reader) -> date | None:
    """From WooCommerce's English notes of each change of status, which its usual export has in place of that date."""
    days = [day for old, new, day in _STATUS_NOTE.findall(notes) if new in _SENT_IN_NOTES and old not in _SENT_IN_NOTES]
    return read.date(max(days)) if days else None


def stored_day(text: str, read: Reader) -> date | None:
    """From a date or a Unix time. One that was never set is all zeros."""
    if not text.strip("0-: "):
        return None
    if not (text.isascii() and text.isdigit() and 9 <= len(text) <= 10):
        return read.date(text)
    moment = datetime.fromtimestamp(int(text), UTC)
    # A day that was picked from a calendar is stored as its midnight in UTC, wherever the shop is.
    return read.day_of(moment) if int(text) % _SECONDS_IN_A_DAY else moment.date()


def carrier(slug: str) -> str:
    """A carrier's name from a plugin's key for it, such as `royal-mail` or `DHL_EXPRESS`."""
    if not (slug.islower() or slug.isupper()):
        return slug
    names = {"usps": "USPS", "fedex": "FedEx", "postnl": "PostNL", "la": "La", "an": "An"}
    words = re.split(r"[-_ ]+", slug.lower())
    return " ".join(names.get(word) or (word.upper() if len(word) <= 3 else word.capitalize()) for word in words)
