"""Finding dates, amounts and identifiers in text of any language."""

import functools
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from agents.facts.sentence import Sentence
from agents.facts.wording import Wording
from chatsite.lib.offload import checkpoint


class Day(NamedTuple):
    """A date of which any part may be missing."""

    day: int | None = None
    month: int | None = None
    year: int | None = None
    weekday: int | None = None

    def fits(self, known: "date | Day") -> bool:
        weekday = known.isoweekday() if isinstance(known, date) else known.weekday
        theirs = (known.day, known.month, known.year, weekday)
        return all(mine is None or other is None or mine == other for mine, other in zip(self, theirs, strict=True))


class Date(NamedTuple):
    """A date in a sentence. It has several `readings` if it is ambiguous, as 01/02 is."""

    start: int
    end: int
    readings: tuple[Day, ...]
    is_full: bool = True
    """Whether it has both a day and a month, which makes it a date whatever surrounds it."""


class Amount(NamedTuple):
    """A sum of money in a sentence, with each value and currency that it could mean."""

    start: int
    end: int
    readings: frozenset[Decimal]
    currencies: frozenset[str]


class Code(NamedTuple):
    """An identifier in a sentence, such as an order number. `value` is as `code_of` gives it."""

    start: int
    end: int
    value: str


class Values(NamedTuple):
    dates: list[Date]
    amounts: list[Amount]
    codes: list[Code]
    rest: str
    """The text with the dates and amounts blanked out."""


_NUMBER = r"\d{1,3}(?:[ ,.']\d{3}){1,10}(?:[.,]\d{1,2})?(?!\d)|\d+(?:[.,]\d{1,3})?"
_CODE = re.compile(r"(?<![a-z0-9#])#?(?=[a-z/-]{0,12}\d)[a-z0-9]+(?:[/-][a-z0-9]+)*(?:(?<=[a-z0-9]{2}) \d{3,4}\b){0,6}")
_NUMERIC_DATE = re.compile(
    r"(?<![\w./-])(?:(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d\d?)([-/.])(\d\d?)\6(\d{4}|\d\d)|(\d\d?)/(\d\d?))(?![\w/-])"
    r"|(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일]",
    re.ASCII,
)
_DAY_BEFORE = re.compile(r"(?<![\w.,:])(\d\d?)(?:st|nd|rd|th|er|º|°|\.)?(?: of| de)?[ -]$")
_ORDINAL_BEFORE = re.compile(r"\b(?:(\w+)-)?(\w+) of $")
_DAY_AFTER = re.compile(r"\.? (?:the )?(\d\d?)(?:st|nd|rd|th)?(?![\w:]|[.,]\d)")
_YEAR_AFTER = re.compile(r"\.?,?(?: de| of)?[ -]((?:19|20)\d\d)(?!\w|[.,]\d)")
_WEEKDAY_BEFORE = re.compile(r"(\w+)\.?,? \(?(?:the |den |le )?$")
_WEEKDAY_AFTER = re.compile(r",? \(?(?:a |which is a |which was a )?(\w+)")
_ORDINAL_OR_YEAR = re.compile(r"\bthe (\d\d?)(?:st|nd|rd|th)\b|\bin ((?:19|20)\d\d)\b")


def code_of(text: str) -> str:
    """Return only the letters and digits, in upper case, so that spellings of one identifier compare equal."""
    return "".join(filter(str.isalnum, text)).upper()


def readings_of(number: str) -> frozenset[Decimal]:
    """The values that a written number can have. There are two if a separator could mark thousands or decimals."""
    number = number.replace(" ", "").replace("'", "").replace(",", ".")
    whole, mark, fraction = number.replace(".", "", max(number.count(".") - 1, 0)).partition(".")
    as_decimal = Decimal(f"{whole[:30]}{mark}{fraction}")
    return frozenset({as_decimal, Decimal(whole[:30] + fraction)} if len(fraction) == 3 else {as_decimal})


def find_values(sentence: Sentence, today: date | None = None) -> Values:
    text, has_digit = sentence.text, any(map(str.isdigit, sentence.text))
    dates = list(_numeric_dates(text)) if has_digit else []
    text = _blanked(text, dates)
    amounts = list(_amounts(text, sentence.wording)) if has_digit else []
    amounts += _worded_amounts(sentence)
    text = _blanked(text, amounts)
    dates += _worded_dates(text, sentence)
    text = _blanked(text, dates)
    dates = [_with_weekday(found, sentence) for found in dates]
    text = _blanked(text, dates)
    dates += (partial := list(_partial_dates(text, sentence, today)))
    text = _blanked(text, partial)
    codes = [Code(*found.span(), code_of(found[0])) for found in _CODE.finditer(text)] if has_digit else []
    return Values(sorted(dates), amounts, codes, text)


def _blanked(text: str, spans: list[Date] | list[Amount]) -> str:
    checkpoint()
    for span in spans:
        text = text[: span.start] + "¤" * (span.end - span.start) + text[span.end :]
    return text


def _numeric_dates(text: str) -> Iterator[Date]:
    for found in _NUMERIC_DATE.finditer(text):
        if found[1] or found[12]:
            year, month, day = found.group(1, 3, 4) if found[1] else found.group(11, 12, 13)
            readings = [Day(int(day), int(month), int(year) if year else None)]
        else:
            first, second = map(int, found.group(5, 7) if found[5] else found.group(9, 10))
            full_year = int(found[8]) % 2000 + 2000 if found[8] else None
            readings = [Day(first, second, full_year), Day(second, first, full_year)]
        if possible := tuple(day for day in readings if 1 <= (day.day or 0) <= 31 and 1 <= (day.month or 0) <= 12):
            yield Date(*found.span(), possible, is_full=not found[9])  # 24/7 and 1/2 need not be dates.


def _worded_dates(text: str, sentence: Sentence) -> Iterator[Date]:
    for word in sentence.words:
        if (month := sentence.wording.months.get(word[0])) is None:
            continue
        start, end = word.span()
        before, after = _DAY_BEFORE.search(text, max(0, start - 9), start), _DAY_AFTER.match(text, end)
        days = [int(found[1]) for found in (before, after) if found and 1 <= int(found[1]) <= 31]
        if not days and (worded := _ORDINAL_BEFORE.search(text, max(0, start - 24), start)):
            tens, unit = sentence.wording.numbers.get(worded[1], 0), sentence.wording.ordinals.get(worded[2])
            days, before = [tens + unit] if unit else [], worded
        if not days or sentence.follows("not_a_month", start) and sentence.cased[start].islower():
            continue
        start, end = before.start() if before else start, after.end() if after else end
        year = _YEAR_AFTER.match(text, end)
        yield Date(start, year.end() if year else end, tuple(Day(day, month, year and int(year[1])) for day in days))


def _with_weekday(found: Date, sentence: Sentence) -> Date:
    text, weekdays = sentence.text, sentence.wording.weekdays
    start, end = found.start, found.end
    if (word := _WEEKDAY_BEFORE.search(text, max(0, start - 20), start)) and word[1] in weekdays:
        start = word.start()
    elif (word := _WEEKDAY_AFTER.match(text, end)) and word[1] in weekdays:
        end = word.end()
    else:
        return found
    return Date(start, end, tuple(day._replace(weekday=weekdays[word[1]]) for day in found.readings), found.is_full)


def _partial_dates(text: str, sentence: Sentence, today: date | None) -> Iterator[Date]:
    wording = sentence.wording
    for found in _ORDINAL_OR_YEAR.finditer(text):
        day = Day(day=int(found[1])) if found[1] else Day(year=int(found[2]))
        yield _with_weekday(Date(*found.span(), (day,), is_full=False), sentence)
    for word in sentence.words:
        name, start = word[0], word.start()
        if text[start] == "¤":
            continue
        if len(name) > 5 and name in wording.weekdays:
            yield Date(*word.span(), (Day(weekday=wording.weekdays[name]),), is_full=False)
        elif name in wording.months and sentence.cased[start].isupper() and sentence.precedes("before_month", start):
            year = _YEAR_AFTER.match(text, word.end())
            yield Date(*word.span(), (Day(None, wording.months[name], year and int(year[1])),), is_full=False)
        elif today and name in wording.relative_days:
            meant = date.fromordinal(today.toordinal() + wording.relative_days[name])
            yield Date(*word.span(), (Day(meant.day, meant.month, meant.year),), is_full=False)


@functools.cache
def _money(wording: Wording) -> re.Pattern[str]:
    spellings = sorted(wording.currencies, key=len, reverse=True)
    before = "|".join(re.escape(each) for each in spellings if len(each) <= 3)
    after = "|".join(re.escape(each) for each in spellings if len(each) > 1 or not each.isascii() or not each.isalpha())
    return re.compile(
        rf"(?<![a-zà-ÿ0-9])(?:({before}) ?({_NUMBER})(?: ?({after})(?![a-z])(?! ?\d))?"
        rf"|(?<![.,-])({_NUMBER})(?:,-)? ?({after})(?![a-z])(?! ?\d)|(?<![.,:-])(\d+[.,]\d\d)(?![a-z0-9%]|[.,]\d))"
    )


def _amounts(text: str, wording: Wording) -> Iterator[Amount]:
    for found in _money(wording).finditer(text):
        named = [wording.currencies[each] for each in (found[1], found[3], found[5]) if each]
        currencies = set.intersection(*named) or named[0] if named else set()
        yield Amount(*found.span(), readings_of(found[2] or found[4] or found[6]), frozenset(currencies))


def _worded_amounts(sentence: Sentence) -> Iterator[Amount]:
    """Yield the amounts that are written in words, such as "eight dollars and fifty cents"."""
    numbers, currencies = sentence.wording.numbers, sentence.wording.currencies
    if not any(word[0] in currencies for word in sentence.words):
        return
    start, total, last = 0, 0, None
    for previous, word in pairwise([sentence.words[0], *sentence.words]):
        name = word[0]
        if word.start() - previous.end() > 1:
            total = 0
        if (number := numbers.get(name)) is not None:
            start = start if total else word.start()
            thousands, rest = (0, total) if number == 1000 else (total - total % 1000, total % 1000)
            total = thousands + max(rest, 1) * number if number >= 100 else total + number
        elif total and name in currencies:
            yield from [last] if last else []
            last, total = Amount(start, word.end(), frozenset({Decimal(total)}), frozenset(currencies[name])), 0
        elif not sentence.wording.grammar["within_number"].fullmatch(name):
            if last and total and start - last.end <= 5:
                break
            total = 0
    if last and 0 < total < 100 and start - last.end <= 5:
        last = last._replace(readings=frozenset(value + Decimal(total) / 100 for value in last.readings))
    yield from [last] if last else []
