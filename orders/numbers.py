"""Order numbers as people and models type them."""

import re

_PLAUSIBLE = re.compile(r"[\w #./-]{1,64}")


def is_plausible(number: str) -> bool:
    return bool(_PLAUSIBLE.fullmatch(number)) and any(character.isdigit() for character in number)


def lookup_key(number: str) -> str:
    """The same for `ORD-1001`, `ord 1001` and `#ORD1001`, but not for `1-23` and `12-3`."""
    return "-".join(re.findall(r"\d+|[^\W\d_]+", number.upper()))
