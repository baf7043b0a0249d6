"""The limits on single values. Each check raises a `ValueError` that begins with the field's name."""

import re
from datetime import date
from decimal import Decimal

from chatsite.lib.text import is_storable

FIRST_YEAR, LAST_YEAR = 1970, 2200
LARGEST_AMOUNT = Decimal("99999999999.999")
MAX_LINK_CHARACTERS = 1000
MAX_OPTIONS = 30
MAX_OPTION_NAME, MAX_OPTION_VALUE = 100, 300

_HUNDREDTH, _THOUSANDTH = Decimal("0.01"), Decimal("0.001")
_SMALLEST_AMOUNT = -LARGEST_AMOUNT
_ROUNDS_TO_TOO_MUCH = LARGEST_AMOUNT + _THOUSANDTH / 2
_SHORT_AND_PLAIN = re.compile(r"[\w\u0300-\u036f\u0900-\u0eff .,#'’\"/&()°ºª+×%$€£–-]{1,80}")
_LINK = re.compile(r"https?://[^\s/?#\\<>\"@]+(?:[/?#][^\s<>\"]*)?", re.IGNORECASE)


def checked_amount(name: str, amount: Decimal | None) -> Decimal | None:
    """Round an amount to the three decimals that are stored."""
    if amount is None:
        return None
    if amount.same_quantum(_HUNDREDTH) and _SMALLEST_AMOUNT < amount < LARGEST_AMOUNT:  # Nearly all, and quick to tell.
        return amount
    if not amount.is_finite() or amount.copy_abs() >= _ROUNDS_TO_TOO_MUCH:
        raise ValueError(f"`{name}` must be an amount of at most {LARGEST_AMOUNT}")
    return amount if amount.as_tuple().exponent in (0, -1, -2, -3) else amount.quantize(_THOUSANDTH)


def checked_deduction(name: str, amount: Decimal | None) -> Decimal | None:
    """A discount or a refund. Some shops write these with a minus sign, which is dropped."""
    return checked_amount(name, amount and amount.copy_abs())


def is_plausible_date(day: date) -> bool:
    """Whether a date is real, and not a placeholder such as 9999-12-31."""
    return FIRST_YEAR <= day.year <= LAST_YEAR


def check_date(name: str, day: date | None) -> None:
    if day and not is_plausible_date(day):
        raise ValueError(f"`{name}` must be a date from {FIRST_YEAR} to {LAST_YEAR}, or be left out")


def check_text(name: str, text: str | None, longest: int) -> None:
    if not text:
        return
    if len(text) > longest:
        raise ValueError(f"`{name}` would be stored with {len(text)} characters, and may have {longest}")
    if not (text.isprintable() or is_storable(text)):
        raise ValueError(f"`{name}` holds a NUL character")


def is_link(text: str) -> bool:
    """Whether this is a web address that can be shown to a customer as it is."""
    return bool(_LINK.fullmatch(text)) and text.isprintable()


def check_link(name: str, link: str | None) -> None:
    check_text(name, link, MAX_LINK_CHARACTERS)
    if link and not is_link(link):
        raise ValueError(f"`{name}` must be a web address that begins with https:// or http://, with no spaces")


def check_options(options: dict[str, str]) -> None:
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"`options` may have {MAX_OPTIONS} entries")
    for name, value in options.items():
        check_text("options", name, MAX_OPTION_NAME)
        check_text("options", value, MAX_OPTION_VALUE)


def is_short_and_plain(text: str) -> bool:
    """Whether text that a customer typed is no more than a field should be, so that the model may read it."""
    return bool(_SHORT_AND_PLAIN.fullmatch(text)) and text.count(" ") < 9
