"""Finds a sentence's dates, whole or in part."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from agents.facts.reading.sentences import Hit, Sentence

_YEAR_FIRST = re.compile(r"(?:(\d{4})[-/.]|(?:(\d{4})[年년] ?)?(?=\d+[月월]))(\d\d?)[-/.月월] ?(\d\d?)[日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)(?:([./-])(\d\d?)\2(\d\d|20\d\d)|/(\d\d))")
_DAY_AND_MONTH = re.compile(r"(\d\d)\.(\d\d)")
_DAY = re.compile(r"(0?[1-9]|[12]\d|3[01])(\D{0,3})")
_YEAR = re.compile(r"20\d\d")
_WEEKS_FROM_NOW = {"last_week": -1, "this_week": 0, "weekend": 0, "next_week": 1}


class Day(NamedTuple):
    """What is said of a day. A part that is `None` is not said."""

    day: int | None = None
    month: int | None = None
    year: int | None = None
    weekday: int | None = None
    third: int | None = None
    """0 for early in the month, 1 for its middle and 2 for its end."""
    days_from_now: int | None = None
    weeks_from_now: int | None = None

    def fits(self, other: date, today: date) -> bool:
        days = (other - today).days
        parts = (
            other.day,
            other.month,
            other.year,
            other.weekday(),
            min((other.day - 1) // 10, 2),
            days,
            (days + today.weekday()) // 7,
        )
        return all(said is None or said == true for said, true in zip(self, parts, strict=True))

    def near(self, today: date) -> date | None:
        """The date nearest to today that has this day of the month, if one is said."""
        candidates = []
        for year in [self.year] if self.year else range(today.year - 1, today.year + 2):
            for month in [self.month] if self.month else range(1, 13):
                with suppress(ValueError):
                    candidates.append(date(year, month, self.day or 0))
        return min(candidates, key=lambda day: abs(day - today), default=None)


Found = tuple[tuple[int, int], tuple[Day, ...]]


def find_dates(sentence: Sentence) -> list[Found]:
    """Each date's start and end, with its readings."""
    if not sentence.with_digits and sentence.hits.keys().isdisjoint(
        ("months", "weekdays", "days", "periods", "holidays")
    ):
        return []
    found = [*_in_digits(sentence), *filter(None, (_around(sentence, hit) for hit in sentence.hits.get("months", ())))]
    taken = {position for span, _ in found for position in range(*span)}
    for position in sentence.with_digits:
        day = _DAY.fullmatch(sentence.words[position])
        if day and day[2] and position not in taken and day[0] in sentence.text:
            # In "the 2nd parcel" it is no date.
            if sentence.word(position + 1) in ",.!" or sentence.has("common", within=position + 1):
                found.append(((position, position + 1), (Day(int(day[1])),)))
    for hit in sentence.hits.get("weekdays", ()):
        _add_weekday(sentence, hit, found)
    days = [hit for hit in sentence.longest_hits("days") if hit.key != "none"]
    found += [((hit.start, hit.end), (Day(days_from_now=int(hit.key)),)) for hit in days]
    for hit in sentence.longest_hits("holidays") if not found else ():  # Beside a date, it only names that.
        month, day_of_month = map(int, hit.key.split("-"))
        found.append(((hit.start, hit.end), (Day(day_of_month, month),)))
    weeks = sentence.longest_hits("periods")
    return found + [((hit.start, hit.end), (Day(weeks_from_now=_WEEKS_FROM_NOW[hit.key]),)) for hit in weeks]


def _in_digits(sentence: Sentence) -> Iterator[Found]:
    for position in sentence.with_digits:
        if (word := sentence.words[position]).isdecimal():
            continue
        if found := _YEAR_FIRST.fullmatch(word):
            readings = [Day(int(found[4]), int(found[3]), int(found[1] or found[2] or 0) or None)]
        elif (
            (found := _DAY_AND_MONTH.fullmatch(word))
            and sentence.word(position + 1) == "."
            and sentence.lexicon.language == "de"
        ):
            readings = [Day(int(found[1]), int(found[2]))]
        elif found := _YEAR_LAST.fullmatch(word):
            first, second, year = int(found[1]), int(found[3] or found[5]), found[4] and 2000 + int(found[4]) % 100
            readings = [Day(first, second, year or None), Day(second, first, year or None)]
        else:
            continue
        if possible := tuple(day for day in readings if 0 < (day.day or 0) <= 31 and 0 < (day.month or 0) <= 12):
            yield (position, position + 1), possible


def _around(sentence: Sentence, month: Hit) -> Found | None:
    """The date that a month's name is part of. A short name with no day or year is some other word, such as "may"."""
    before, after = _skip(sentence, month.start - 1, -1), month.end + (sentence.word(month.end) in (".", "the"))
    start, end = month.start, month.end
    if day := _DAY.fullmatch(sentence.word(before)):
        start = before
    elif day := _DAY.fullmatch(sentence.word(after)):
        end = after + 1
    following = _skip(sentence, end + (sentence.word(end) == ","), 1)
    if year := _YEAR.fullmatch(sentence.word(following)):
        end = following + 1
    is_verb = sentence.has("modal", within=month.start) and sentence.written[month.start].islower()
    third = None if day else min(sentence.keys("thirds", range(start - 4, start)), default=None)
    if is_verb or not (day or year or third) and len(sentence.words[month.start]) < 6:
        return None
    return (start, end), (
        Day(day and int(day[1]), int(month.key), year and int(year[0]), third=int(third) if third else None),
    )


def _skip(sentence: Sentence, position: int, step: int) -> int:
    return (
        position + step if sentence.word(position) == "." or sentence.has("within_date", within=position) else position
    )


def _add_weekday(sentence: Sentence, weekday: Hit, found: list[Found]) -> None:
    for index, ((start, end), days) in enumerate(found):
        between = range(weekday.end, start) if weekday.end <= start else range(end, weekday.start)
        is_joined = all(sentence.words[each] in ",.(" or sentence.has("within_date", within=each) for each in between)
        if days[0].day and days[0].weekday is None and len(between) < 3 and is_joined:
            days = tuple(day._replace(weekday=int(weekday.key)) for day in days)
            found[index] = (min(start, weekday.start), max(end, weekday.end)), days
            return
    if len(sentence.words[weekday.start]) > 4:
        found.append(((weekday.start, weekday.end), (Day(weekday=int(weekday.key)),)))
