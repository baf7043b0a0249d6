"""Rows that are no orders: lines of totals, and notes beneath the table."""

import re

from orders import numbers
from orders.files.layouts.base import Layout
from orders.files.tables import cells

TOTALS = re.compile(
    r"(?:grand |sub-?)?(?:total[est]?|totaal|totales|sum|summ[ae]|suma|(?:ins)?gesamt\w*|razem|celkem|yhteensä"
    r"|i alt|итого|合計|合计|总计|합계|\d+ (?:orders?|rows?|records?))(?:$|[\s:(])",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\W\d]*+|(?:[A-Za-z]{1,3}[\W\d]++)|[\W\d]++[A-Za-z]{1,3}")
_SUMMED = ("amount", "quantity", "deducted_quantity", "currency")


def is_remark(layout: Layout) -> bool:
    """Whether the row says that it holds totals, or is a sentence."""
    key = layout.get(layout.key) or ""
    if key != (label := layout.row[0].strip()) and TOTALS.fullmatch(label) and layout.fields_read.get(0) != "item_name":
        # A sum of every column of figures includes one of the orders' numbers.
        if all(_FIGURE.fullmatch(cell.strip()) for cell in layout.row[1:]):
            return True
    if " " not in key and numbers.is_plausible(key):
        return False
    filled = [text for text in map(cells.text, layout.row) if text]
    if filled and TOTALS.match(filled[0]):
        return key == filled[0] or not any(map(str.isdigit, key))
    return len(filled) == 1 and len(filled[0].split()) > 2


def has_only_sums(layout: Layout) -> bool:
    """Whether a row with no order number could be totals. It is taken for that only at the end of its table.

    Any word may stand in the number's place.
    """
    key = layout.place_of(layout.key)
    texts = {place: text for place, text in enumerate(map(cells.text, layout.row)) if text}
    figures = {place: text for place, text in texts.items() if place != key and not TOTALS.fullmatch(text)}
    return bool(figures) and all(
        layout.kind_at(place) in _SUMMED if place in layout.fields_read else _FIGURE.fullmatch(text)
        for place, text in figures.items()
    )
