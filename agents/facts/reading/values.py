"""Finds a sentence's values: addresses, codes, sums of money, percentages, periods, times and other numbers."""

import functools
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from agents.facts.reading.dates import Day, find_dates
from agents.facts.reading.sentences import LINK, Hit, Sentence, may_be_a_code
from chatsite.lib.offload import checkpoint

_NUMBER = re.compile(r"\d+(?:[.,' ]\d+)*")
_TIME = re.compile(r"([012]?\d)(?:[:.]| ?[hu] ?)([0-5]\d)")
EARLIEST_HOUR = 7
"""A shop's "5 o'clock" may be in the afternoon."""
_DAYS_IN = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 360}


class Value(NamedTuple):
    kind: str
    """link, code, amount, percent, duration, date, time, measure or number."""
    start: int
    end: int
    text: str
    numbers: frozenset[Decimal] = frozenset()
    """Its readings: 1.250 has two. A duration is in days."""
    units: frozenset[str] = frozenset()
    """The currencies that an amount may be in, or the unit of a duration."""
    days: tuple[Day, ...] = ()
    """A date's readings: 3/4 has two."""


def code_of(text: str) -> str:
    """Only the letters and digits, in upper case, so that spellings of one identifier compare equal."""
    return "".join(filter(str.isalnum, text)).upper()


def codes_in(sentence: Sentence) -> set[str]:
    return set(filter(may_be_a_code, sentence.written))


def numbers_in(values: Iterable[Value]) -> set[Decimal]:
    return {number for value in values for number in value.numbers}


def figures_in(values: Iterable[Value]) -> set[object]:
    """What two sentences have in common if they give the same value. A bare number is too common to count."""
    return {figure for value in values if value.kind != "number" for figure in value.numbers or [value.text.lower()]}


@functools.lru_cache(maxsize=1024)
def readings_of(number: str) -> frozenset[Decimal]:
    *groups, last = re.split(r"[.,]", re.sub(r"[ ']", "", number[:30]))
    whole = "".join(groups)
    as_decimal = Decimal(f"{whole}.{last}" if groups else last)
    return frozenset({as_decimal, Decimal(whole + last)} if len(last) == 3 else {as_decimal})


def find_values(sentence: Sentence) -> list[Value]:
    values = [
        Value("date", *span, " ".join(sentence.written[slice(*span)]), days=days) for span, days in find_dates(sentence)
    ]
    taken = {position for value in values for position in range(value.start, value.end)}
    if sentence.addresses:
        places = (at for at, word in enumerate(sentence.words) if word == LINK)
        values += [Value("link", at, at + 1, address) for at, address in zip(places, sentence.addresses, strict=True)]
    for position in sentence.with_digits:
        checkpoint()
        if position not in taken:
            values.append(value := _value_at(sentence, position))
            taken.update(range(value.start, value.end))
    values += (value for value in _periods_of_one(sentence) if value.start not in taken)
    for hit in sentence.longest_hits("numbers"):
        if hit.start not in taken and not any(value.start == hit.start for value in values):
            values.append(Value("number", hit.start, hit.end, hit.key, frozenset(map(Decimal, hit.key.split(" or ")))))
    return sorted(values, key=lambda value: value.start)


def _value_at(sentence: Sentence, start: int) -> Value:
    word, end = sentence.words[start], start + 1
    units = _units_after(sentence, end)
    if (time := _TIME.fullmatch(word)) and ("." not in word or units & {"clock", "hour"}):
        return _time(sentence, start, Decimal(time[1]) + Decimal(time[2]) / 60)
    if not _NUMBER.fullmatch(word):
        return Value("number" if word[0].isdecimal() and len(word) < 6 else "code", start, end, sentence.written[start])
    numbers = readings_of(word)
    if currencies := _currencies(sentence, start):
        return Value("amount", start, end, word, numbers, currencies)
    if (last := _end_of_digit_groups(sentence, start)) > (end if " " not in word else start):
        return Value("code", start, last, " ".join(sentence.words[start:last]))
    if len(word) > 4 and word.isdecimal() or len(word) > 12 or sentence.word(start - 1) == "#":
        return Value("code", start, end, word)
    if word.isdecimal() and int(word) <= 24 and _is_an_hour(sentence, start, units):
        return _time(sentence, start, Decimal(word))
    if unit := min(units & _DAYS_IN.keys(), default=None):
        return _duration(Hit(unit, start, end), word, numbers)
    kind = "percent" if "percent" in units else "measure" if "measure" in units else ""
    kind = kind or ("amount" if re.search(r"[.,]\d\d$", word) and not _TIME.fullmatch(word) else "")
    symbol = frozenset([sentence.word(end)] if kind == "measure" else [])
    return Value(kind or "number", start, end, word, numbers, symbol)


def _is_an_hour(sentence: Sentence, position: int, units: set[str]) -> bool:
    """In French and Dutch, "9 hours" is also nine o'clock."""
    if "hour" in units:
        return "weekdays" in sentence.hits and sentence.lexicon.language in ("fr", "nl")
    is_bare = not sentence.word(position + 1).isalpha() or sentence.has("common", within=position + 1)
    return "clock" in units or is_bare and sentence.has("before_hour", within=position - 1)


def _time(sentence: Sentence, position: int, hour: Decimal) -> Value:
    is_afternoon = hour < 12 and sentence.word(position + 1) in ("pm", "p")
    hours = {hour + 12} if is_afternoon else {hour, hour + 12} if hour < EARLIEST_HOUR else {hour}
    return Value("time", position, position + 1, sentence.words[position], frozenset(hours))


def _duration(unit: Hit, text: str, numbers: frozenset[Decimal]) -> Value:
    days = frozenset(round(number * Decimal(_DAYS_IN[unit.key]), 4) for number in numbers if number < 10**9)
    return Value("duration", unit.start, unit.end, f"{text} {unit.key}s", days, frozenset({unit.key}))


def _periods_of_one(sentence: Sentence) -> Iterator[Value]:
    """Such as "a year". "A day" and "an hour" are seldom meant as figures, except after "within"."""
    for unit in sentence.hits.get("units", ()):
        start = unit.start - 1 - ("filler" in sentence.keys("units", unit.start - 1))
        is_a_limit = (
            start > 0 and sentence.has("one", "common", within=start) and "within" in sentence.meanings[start - 1].main
        )
        if unit.key in _DAYS_IN and (is_a_limit or _DAYS_IN[unit.key] > 1 and sentence.has("one", within=start)):
            yield _duration(unit._replace(start=start), "1", frozenset({Decimal(1)}))


def _units_after(sentence: Sentence, position: int) -> set[str]:
    """The unit that follows a number, or the range that it begins."""
    if sentence.word(position) in ("-", "–") or sentence.has("range", "before_hour", within=position):
        position += 2 if sentence.word(position + 1)[:1].isdecimal() else 0
    while (units := {hit.key for hit in sentence.hits.get("units", ()) if hit.start == position}) == {"filler"}:
        position += 1
    return units


def _currencies(sentence: Sentence, position: int) -> frozenset[str]:
    """The currencies that the signs beside a number may mean. In "2 €5", the sign belongs to the 5."""
    # In "it's $5" and "a $5 fee", the letter before the sign is no part of it.
    found = [hit for hit in sentence.hits.get("currencies", ()) if not _is_a_small_word(sentence.written[hit.start])]
    hits = [hit for hit in found if not any(other.covers(hit) for other in found)]
    after = position + (3 if sentence.words[position + 1 : position + 3] == [",", "-"] else 1)
    signs = [hit for hit in hits if hit.end == position and not sentence.word(hit.start - 1)[-1:].isdecimal()]
    signs += [hit for hit in hits if hit.start == after and not sentence.word(hit.end)[:1].isdecimal()]
    signs = signs or [hit for hit in hits if hit.end == position]
    if not signs or sentence.word(after).isalpha():
        signs += _names_after_list(sentence, position, hits)
    if len(sentence.words[position]) == 1:  # "R2" is a model's name, not two rand.
        signs = [
            hit for hit in signs if not (len(sentence.word(hit.start)) == 1 and sentence.word(hit.start).isalpha())
        ]
    return frozenset(hit.key for hit in signs)


def _names_after_list(sentence: Sentence, position: int, hits: list[Hit]) -> list[Hit]:
    """In "25, 50 or 100 pounds or euros", each number is in both."""
    names = {
        hit.start for hit in hits if sentence.words[hit.start].isalpha() and not sentence.word(hit.end).isdecimal()
    }
    end = position + 1
    while end < position + 12 and (
        end in names or sentence.has("range", within=end) or sentence.word(end).isdecimal() or sentence.word(end) == ","
    ):
        end += 1
    return [hit for hit in hits if hit.start in names and position < hit.start < end]


def _is_a_small_word(word: str) -> bool:
    return word.isascii() and word.islower() and (len(word) == 1 or word in ("us", "au", "ca"))


def _end_of_digit_groups(sentence: Sentence, start: int) -> int:
    """Where a phone or tracking number that is written in groups ends, if one begins here."""
    end, digits = start, ""
    for position in range(start, len(sentence.words)):
        word = sentence.words[position]
        if code_of(word).isdecimal() and not re.search(r"[,:]|^\d+\.\d\d$", word):
            end, digits = position + 1, digits + code_of(word)
        elif word not in "()-" or position > end + 1:
            break
    return end if len(digits) >= 8 else start
