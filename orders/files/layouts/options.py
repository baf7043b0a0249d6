"""An item's options, from a cell such as `Size: M | Color: Blue`."""

import html
import re
from collections.abc import Iterable

import msgspec

from orders.data.checks import MAX_OPTIONS, is_short_and_plain

MAX_VALUE_WORDS = 6

Pair = tuple[str, str]

# A separator counts only before the next name, since a value may hold commas.
_PAIR = re.compile(
    r'([^:=,;|\n]{1,100})[:=] *+("[^"]*+"|.*?)\s*(?:([,;|\n])\s*(?=[^:=,;|\n]{1,100}[:=])|\Z)', re.DOTALL
)
_ATTRIBUTE = re.compile(r"^(?:attribute_)?(?:pa_)?")
_TYPED = re.compile(
    r"engrav|gravu|grabado|incision|personali[sz]|personnalis|monogram|inscription|initials|embroider|instruction"
    r"|dedicat|widmung|message|mensaje|nachricht|greeting|recipient|sender|upload|comment|e-?mail|phone|address"
    r"|(?<![^\W_])(?:texte?|texto|wunschtext|notes?|gift|line ?\d|date|file|from|to|code)(?![^\W_])"
    r"|(?<!colou[r] )(?<!color )(?<!size )(?<!style )(?<![^\W_])names?(?![^\W_])",
    re.IGNORECASE,
)
_KEPT_BY_WOOCOMMERCE = ("backordered", "pre-ordered")


def as_written(cell: str) -> dict[str, str]:
    """Every pair in a cell that holds only options: a JSON object, or text such as `size: M; color: blue`."""
    if cell.startswith("{"):
        try:
            return {name: str(value) for name, value in msgspec.json.decode(cell, type=dict[str, str | int]).items()}
        except msgspec.DecodeError as error:
            raise ValueError(f"it is not a JSON object of texts: {error}") from None
    if not _PAIR.match(cell):
        raise ValueError(f"{cell[:60]!r} does not name its options. Write them like size: M; color: blue")
    return {name.strip(): value.strip('"') for name, value, _ in _PAIR.findall(cell)}


def among_meta(cell: str) -> dict[str, str] | None:
    """The options in a cell that may also hold what the customer typed and what plugins noted."""
    return chosen(pairs_in(cell))


def pairs_in(cell: str) -> list[Pair]:
    if cell.startswith("{"):
        try:
            return [pair for pair in msgspec.json.decode(cell).items() if isinstance(pair[1], str)]
        except (msgspec.DecodeError, RecursionError):
            return []
    pairs = []
    for name, value, separator in _PAIR.findall(html.unescape(cell[:5000])):
        pairs.append((name, value.strip('"')))
        if _TYPED.search(name) and separator != "|" and not value.startswith('"'):
            break  # What follows may be more of the customer's text.
    return pairs


def chosen(pairs: Iterable[Pair]) -> dict[str, str] | None:
    """The pairs that say which variant was bought."""
    options: dict[str, str] = {}
    for key, text in pairs:
        key, value = html.unescape(key).strip(), html.unescape(text).strip()
        name = _ATTRIBUTE.sub("", key)
        is_private = name.startswith("_") or name.casefold() in _KEPT_BY_WOOCOMMERCE
        is_typed = name == key and _TYPED.search(name)  # An attribute's values are the shop's own.
        is_brief = len(value.split()) <= MAX_VALUE_WORDS and is_short_and_plain(f"{name} {value}")
        if name and value and is_brief and not (is_private or is_typed) and len(options) < MAX_OPTIONS:
            options.setdefault(name, value)
    return options or None
