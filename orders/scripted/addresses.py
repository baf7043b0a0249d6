"""Reads a postal address out of a customer's messages."""

import re
from collections.abc import Sequence

from agents.providers.scripted.words import codes_in
from orders.data import countries
from orders.scripted.items import word_class

LONGEST_PART, MOST_PARTS = 100, 8

_LEAD_IN = re.compile(r"(?:\b(?:to|is|at|it's)\b:?|:)\s++", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[?!]|(?<=\w{4})\.(?:\s|$)|\b(?:instead|please|thanks)\b|\b(?:for|on) (?:order|#|\w+-\d)")
_POSTCODE = re.compile(
    r"(?<![\w#-])(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4,6}(?:-\d{4})?)\b", re.IGNORECASE
)
_REGION = re.compile(r"(?:^| )([A-Z]{2,3})$")


def read(texts: Sequence[str]) -> dict[str, str] | None:
    """The address in these messages, newest first. A message without a street adds to the one before it."""
    later: list[str] = []
    for position, text in enumerate(texts):
        if found := _find(text):
            return _fields([*_split(found), *later][:MOST_PARTS])
        if position < len(texts) - 1 and not any(code.strip("0123456789-") for code in codes_in(text)):
            later = _split(_LEAD_IN.split(text)[-1]) + later
    return None


def without_address(texts: Sequence[str]) -> list[str]:
    """The messages without the street and what follows it, whose numbers are no order's."""
    kept, has_street = [], False
    for text in reversed(texts):
        if found := _find(text):
            kept.append(text.replace(found, " "))
            has_street = True
        else:
            kept.append(_POSTCODE.sub(" ", text) if has_street else text)
    return kept[::-1]


def _find(text: str) -> str:
    starts = [0, *(lead_in.end() for lead_in in _LEAD_IN.finditer(text))][:MOST_PARTS]
    for start in reversed(starts):
        rest = _SENTENCE_END.split(text[start:], 1)[0].strip(" ,.")
        if any(map(_is_a_street, _split(rest)[:2])):
            return rest
    return ""


def _is_a_street(part: str) -> bool:
    """Whether it is like "9 Alder Close" or "Hauptstraße 5"."""
    first, *others = words = part.split()
    if not others or not word_class("never_in_a_street").isdisjoint(map(str.casefold, words)):
        return False
    return (first[0].isdigit() and others[0][0].isalnum()) or (
        len(words) <= 4 and words[-1][0].isdigit() and len(words[-1]) < 4 and words[-1].rstrip("abc").isdigit()
    )


def _split(text: str) -> list[str]:
    return [part for each in re.split(r"[,\n]", text) if (part := each.strip(" .")[:LONGEST_PART])]


def _fields(parts: list[str]) -> dict[str, str]:
    fields = {}
    if not _is_a_street(parts[0]):
        fields["name"] = parts.pop(0)
    street, rest = _cut_after_street(parts[0])
    parts = [*rest, *parts[1:]]
    # Two letters are a country only after a postcode, since "CA" before one is a state.
    if len(parts) > 1 and (len(parts[-1]) > 2 or _POSTCODE.search(parts[-2])) and countries.code_of(parts[-1]):
        fields["country"] = parts.pop()
    places: list[str] = []
    for part in parts:
        if (postcode := _POSTCODE.search(part)) and "postcode" not in fields:
            fields["postcode"] = postcode[0].upper()
            part = part.replace(postcode[0], "").strip()
        if (region := _REGION.search(part)) and (places or region.start()):
            fields["region"], part = region[1], part[: region.start()]
        if any(map(str.isdigit, part)) and not places:
            fields["line2"] = part
        elif part:
            places.append(part)
    return {"line1": street} | dict(zip(("city", "region"), places, strict=False)) | fields


def _cut_after_street(part: str) -> tuple[str, list[str]]:
    """Split "12 Oak Street Portland 97201", which has no commas."""
    words = part.split()
    for position in range(2, len(words) - 2):
        if words[position].casefold().strip(".") in word_class("streets"):
            return " ".join(words[: position + 1]), [" ".join(words[position + 1 :])]
    return part, []
