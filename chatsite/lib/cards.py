"""Masks payment card numbers: those with a real scheme, length and check digit that are not part of something else."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from chatsite.lib.offload import checkpoint

SHORTEST, LONGEST = 13, 19
COMPARED_AT_MOST = 50
"""How many of a text's card numbers are compared with the known numbers. Any others are masked."""

_RUN = re.compile(r"\d(?:[\s.\u2010-\u2015-]{0,3}+\d)*+")
_GROUP = re.compile(r"\d+")
_SCHEMES = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?"
)
# By chance, the digits inside a UPS number, a UUID or a hash can pass for a card's.
_IDENTIFIER = re.compile(
    r"\b(?:1Z[0-9A-Z]{16}|[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}|(?=\d*+[A-F])[0-9A-F]{24,}+)\b", re.I | re.ASCII
)
_USPS = re.compile(r"(?<!\d)(?:420\d(?: \d{4}){1,2} )?9[1-5]\d\d(?: \d{4}){4,5} \d\d(?![ /.-]?\d)")
_IBAN_COUNTRIES = (
    "AD|AE|AL|AT|AZ|BA|BE|BG|BH|BI|BR|BY|CH|CR|CY|CZ|DE|DJ|DK|DO|EE|EG|ES|FI|FK|FO|FR|GB|GE|GI|GL|GR|GT|HN|HR|HU|IE|IL|"
    "IQ|IS|IT|JO|KW|KZ|LB|LC|LI|LT|LU|LV|LY|MC|MD|ME|MK|MN|MR|MT|MU|NI|NL|NO|OM|PK|PL|PS|PT|QA|RO|RS|RU|SA|SC|SD|SE|SI|"
    "SK|SM|SO|ST|SV|TL|TN|TR|UA|VA|VG|XK|YE|AO|BF|BJ|CI|CM|CV|DZ|IR|MA|MG|ML|MZ|SN|TG"
)
# MC is Monaco, and also short for Mastercard.
_IBAN_START = re.compile(rf"\b(?!MC\d{{16}}\b)(?:{_IBAN_COUNTRIES})\d\d", re.I | re.ASCII)
_IBAN_REST = re.compile(r"(?:[ \u00a0-]{0,2}[A-Z0-9]){11,30}", re.I | re.ASCII)
_IBAN_PIECE = re.compile(r"[A-Za-z0-9]+")
_LETTERS_AS_NUMBERS = {ord("A") + index: str(10 + index) for index in range(26)}
_DOUBLED = str.maketrans("0123456789", "0246813579")
_EXPIRY = re.compile(r"(?:0[1-9]|1[0-2]|20)[23]\d")
_NAMES_A_CARD = re.compile(r"\b(?:card|visa|mastercard|amex|cc)\b(?: no\.)?[^\d\n.,;]{0,16}\s{0,2}\Z", re.I)
# A label, or a prefix such as "ORD-" or "#". Quotation marks and Markdown's emphasis are no prefix.
_NAMES_ANOTHER_NUMBER = re.compile(
    r"(?:\b(?:order(?: number| no)?|cvv|cvc|cid|pin|zip)\W{0,3}|(?<!tracking )(?<!usps )[^\s(:\"'*`])\Z", re.I
)
_ENDS_WITH_A_PHONE_NUMBER = re.compile(r"(?<!\d)(?<!\d[ .-])[+0]\d(?:[ .-]?\d){8,11}[ .-]\Z")
_GOES_ON_OTHERWISE = re.compile(r"[/:.,-]\d")


class Card(NamedTuple):
    """Where a card number stands in a text, and its digits alone."""

    start: int
    end: int
    digits: str


def mask_cards(text: str, known: Callable[[], Iterable[str]] = tuple) -> str:
    """Replace each card number with its last four digits.

    `known` gives the numbers that must stay whole, and is called only if the text seems to hold a card's.
    """
    cards = find_cards(text)
    return masked(text, cards, known()) if cards else text


def find_cards(text: str) -> list[Card]:
    if not any(len(run[0]) >= SHORTEST for run in _RUN.finditer(text)):
        return []
    text = _without(_USPS, _without_ibans(_without(_IDENTIFIER, text)))
    return [card for run in _RUN.finditer(text) if len(run[0]) >= SHORTEST for card in _Digits(run).cards()]


def masked(text: str, cards: Sequence[Card], known: Iterable[str]) -> str:
    """Replace each of `cards` in the text with its last four digits, unless it is part of a `known` number."""
    known_digits = " ".join("".join(_GROUP.findall(number)) for number in known)
    compared = list(dict.fromkeys(card.digits for card in cards))[:COMPARED_AT_MOST]
    whole = {digits for digits in compared if digits in known_digits}
    pieces, position = [], 0
    for card in cards:
        if card.digits not in whole:
            pieces += [text[position : card.start], f"[card ending {card.digits[-4:]}]"]
            position = card.end
    return "".join(pieces) + text[position:]


class _Digits:
    """Groups of digits with only spaces, dots and dashes between them: one number, or several side by side."""

    def __init__(self, run: re.Match[str]) -> None:
        self._text = run.string
        self._groups: list[re.Match[str]] = []
        self._digits: list[str] = []
        for group in _GROUP.finditer(run.string, *run.span()):
            self._groups.append(group)
            self._digits.append(_in_ascii(group[0][: LONGEST + 1]))
        self._last_of: dict[int, int] = {}
        """From the first group of each possible card number to its last."""
        for first in reversed(range(len(self._groups))):
            checkpoint()
            for last in self._possible_ends(first):
                if self._ends_a_number(first, last) or self._is_plainly_a_card(first, last):
                    self._last_of[first] = last
                    break

    def cards(self) -> Iterator[Card]:
        free = 0
        for first, last in reversed(self._last_of.items()):
            if first == free or first > free and self._begins_a_number(first, last, free):
                yield Card(
                    self._groups[first].start(), self._groups[last].end(), "".join(self._digits[first : last + 1])
                )
                free = last + 1

    def _possible_ends(self, first: int) -> Iterator[int]:
        digits = ""
        for index, group in enumerate(self._digits[first : first + LONGEST], first):
            digits += group
            if len(digits) > LONGEST:
                return
            if len(digits) >= SHORTEST and _SCHEMES.fullmatch(digits) and _passes_luhn(digits):
                yield index

    def _is_plainly_a_card(self, first: int, last: int) -> bool:
        """Whether the text calls it a card, or it is grouped as only American Express and Diners Club are."""
        start, sizes = self._groups[first].start(), list(map(len, self._digits[first : last + 1]))
        return sizes in ([4, 6, 5], [4, 6, 4]) or bool(_NAMES_A_CARD.search(self._text, max(0, start - 30), start))

    def _ends_a_number(self, first: int, last: int) -> bool:
        """Whether a number ends here: what follows is written differently, or is an expiry, a code or a card."""
        after, separator = last + 1, self._separator_before(last) if last > first else "-"
        if after in self._last_of or not self._carries_on(
            after, self._separator_before(after) == separator, last, first == last
        ):
            return True
        if self._separator_before(after + 1) != separator:
            is_something_else = _GOES_ON_OTHERWISE.match(self._text, self._groups[after].end())
            return bool(is_something_else or _EXPIRY.fullmatch(self._digits[after]))
        size, next_size = len(self._digits[after]), len(self._digits[after + 1])
        if next_size > size or next_size == 3 and self._separator_before(after + 2) == separator:
            return True  # What follows is grouped unevenly, as a phone number is.
        is_code_or_card = next_size not in (1, 2, 4) or after + 1 in self._last_of
        return bool(_EXPIRY.fullmatch(self._digits[after])) and is_code_or_card

    def _begins_a_number(self, first: int, last: int, free: int) -> bool:
        """Whether a number begins here: what precedes is written differently, or is an expiry or a labelled number."""
        before, separator = first - 1, self._separator_before(first + 1) if last > first else "-"
        if not self._carries_on(before, self._separator_before(first) == separator, first, first == last):
            return True
        start = self._groups[first].start()
        if self._is_plainly_a_card(first, last) or _ENDS_WITH_A_PHONE_NUMBER.search(
            self._text, max(0, start - 30), start
        ):
            return True
        if before > free and self._separator_before(before) == separator and len(self._digits[before - 1]) >= 4:
            return False
        start = self._groups[before].start()
        is_named = _NAMES_ANOTHER_NUMBER.search(self._text, max(0, start - 20), start)
        return bool(is_named or _EXPIRY.fullmatch(self._digits[before]))

    def _carries_on(self, neighbour: int, is_joined_alike: bool, edge: int, is_unbroken: bool) -> bool:
        """Whether a group beside a card's is written as one more of them. A shorter one is a month or a code."""
        if not is_joined_alike or len(self._digits[neighbour]) < 4:
            return False
        return is_unbroken or len(self._digits[neighbour]) == len(self._digits[edge])

    def _separator_before(self, index: int) -> str:
        """What stands between a group and the one before it."""
        if not 0 < index < len(self._groups):
            return ""
        between = self._text[self._groups[index - 1].end() : self._groups[index].start()]
        return "\n" if "\n" in between else " " if between.isspace() else between


def _without(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: "_" * len(found[0]), text)


def _without_ibans(text: str) -> str:
    pieces, position = [], 0
    for start in _IBAN_START.finditer(text):
        checkpoint()
        if start.start() >= position and (end := _iban_end(start)):
            pieces += [text[position : start.start()], "_" * (end - start.start())]
            position = end
    return "".join(pieces) + text[position:]


def _iban_end(start: re.Match[str]) -> int | None:
    """Where an IBAN ends, if this starts one. Lengths differ by country, so the check digits decide."""
    rest, account = _IBAN_REST.match(start.string, start.end()), ""
    for piece in _IBAN_PIECE.finditer(start.string, *rest.span()) if rest else ():
        account += piece[0]
        if len(account) >= 11 and int((account + start[0]).upper().translate(_LETTERS_AS_NUMBERS)) % 97 == 1:
            if not start.string[piece.end() : piece.end() + 1].isdigit():
                return piece.end()
    return None


def _in_ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def _passes_luhn(digits: str) -> bool:
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0
