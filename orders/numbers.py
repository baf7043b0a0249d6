"""Order numbers as people and models type them."""

import re
from collections.abc import Iterable

RULE = "it needs a digit, and otherwise has only letters, spaces and # . / - _, up to 64 characters"
MAX_KEY_LENGTH = 128

_PLAUSIBLE = re.compile(r"(?=.*\d)[\w #./-]{1,64}")
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_FILLERS = {"ORD", "ORDER", "NO", "NR", "NUM", "NUMBER"}


def is_plausible(number: str) -> bool:
    """Whether this can be an order number. The key's length is checked too, since upper case can lengthen it."""
    return bool(_PLAUSIBLE.fullmatch(number)) and (number.isascii() or len(lookup_key(number)) <= MAX_KEY_LENGTH)


def lookup_key(number: str) -> str:
    """Normalise a number, so that `ORD-1001`, `ord 1001` and `#ORD1001` are equal, but `1-23` and `12-3` are not."""
    return "-".join(_PIECE.findall(number.upper()))


def digits(number: str) -> str:
    return "".join(filter(str.isdigit, number)).lstrip("0")


def meant(typed: str, numbers: Iterable[str]) -> list[str]:
    """Return those of a customer's numbers that `typed` can mean. It may leave out a prefix, but not have another."""
    key, candidates = lookup_key(typed), [number for number in numbers if digits(number) == digits(typed)]
    letters = {piece for piece in key.split("-") if not piece.isdigit()} - _FILLERS
    exact = [number for number in candidates if lookup_key(number) == key]
    return exact or [number for number in candidates if letters <= set(lookup_key(number).split("-"))]
