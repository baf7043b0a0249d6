"""Masks payment card numbers. Only those of a real scheme, length and check digit, so tracking numbers stay."""

import re

_RUN = re.compile(r"\d(?:[\s.\u2010-\u2015-]{0,3}\d){12,}")
_GROUP = re.compile(r"\d+")
_SCHEMES = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?"
)
_LONGEST = 19
# By chance, the digits inside a UPS number, a UUID or a hash can pass for a card's.
_IDENTIFIER = re.compile(
    r"\b(1Z[0-9A-Z]{16}|[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}|(?=\d*[A-F])[0-9A-F]{24,})\b", re.I | re.ASCII
)


def mask_cards(text: str) -> str:
    parts = _IDENTIFIER.split(text)
    parts[::2] = [_RUN.sub(_masked, between) for between in parts[::2]]
    return "".join(parts)


def _masked(run: re.Match[str]) -> str:
    """An expiry date or another number may stand right beside a card's."""
    text, groups = run[0], list(_GROUP.finditer(run[0]))
    kept, position = "", 0
    for first, start in enumerate(groups):
        digits = ""
        for group in groups[first : first + _LONGEST] if start.start() >= position else ():
            if len(digits) + len(group[0]) > _LONGEST:
                break
            digits += "".join(str(int(digit)) for digit in group[0])
            if _SCHEMES.fullmatch(digits) and _passes_luhn(digits):
                kept, position = f"{kept}{text[position : start.start()]}[card ending {digits[-4:]}]", group.end()
                break
    return kept + text[position:]


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[-1::-2])) + sum(doubled)) % 10 == 0
