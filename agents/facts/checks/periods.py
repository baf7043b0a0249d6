"""Checks periods and times of day."""

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations

from agents.facts.checks.dates import LONG_PERIOD_DAYS, days_of, ends_of_periods
from agents.facts.checks.figures import is_stated
from agents.facts.checks.scope import Scope
from agents.facts.checks.specifics import is_for_visitors_instead
from agents.facts.evidence.records import Fault
from agents.facts.reading.dates import Day
from agents.facts.reading.dictionary import of_kind
from agents.facts.reading.values import Value, find_values, numbers_in

_LEEWAY_DAYS = {"day": 0, "week": 2, "fortnight": 2, "month": 12, "year": 60}


def durations(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("duration"):
        is_left = scope.sentence.has("remaining", within=range(value.start - 4, value.end + 3))
        is_left &= not scope.sentence.keys("dates") >= {"placed", "shipped"}  # "It then took another 2 days."
        is_left &= "ago" not in scope.sentence.terms_in(range(value.end, value.end + 3))
        if _is_loose(scope, value, is_left) or _is_a_gap(scope, value, is_left) or is_stated(scope, value):
            continue
        if value.numbers & numbers_in(scope.evidence.labels.of_kind("duration")):
            continue  # It is in an item's name, as in "12-year balsamic".
        if _is_an_hour_in_prose(scope, value) or _is_a_sum(scope, value):
            continue
        deadlines = {each.dates["deadline"] for each in scope.facets(value.start) if "deadline" in each.dates}
        truth = scope.truth(value, "date.deadline", deadlines) if deadlines and is_left else ""
        yield Fault("duration", f"No result gives {value.text} for this.", truth)


def _is_loose(scope: Scope, value: Value, is_left: bool) -> bool:
    """Whether it is no figure of the shop's: "have a good week", "two days before your trip", "not 60 days"."""
    sentence = scope.sentence
    if scope.is_set_aside(value) or scope.was_said(value) and sentence.has("negation"):
        return True
    if "hour" in value.units and scope.of_kind("time") and sentence.word(value.end + 1) in ("ahead", "behind"):
        return True
    is_short = max(value.numbers, default=0) < 10 and "day" in value.units
    after = range(value.end, value.end + 3)
    is_between_days = sentence.has("relative", "remaining", within=after) and scope.of_kind("date")
    if is_short and is_between_days and (sentence.has("well_known") or scope.evidence.said.of_kind("date", "number")):
        return True
    if scope.was_said(value) and len(scope.of_kind("duration")) > 1:
        return True
    is_of_a_service = sentence.keys("subjects", range(value.end, value.end + 4))
    if sentence.has("arithmetic", "half", within=after, unless="condition") and not (is_left or is_of_a_service):
        return True  # As in "a year longer".
    is_a_rule = sentence.hits.keys() & {"subjects", "kinds", "conditions"} or sentence.terms_in() & {
        "cover",
        "valid",
        "within",
    }
    if is_left or is_a_rule:
        return False
    is_theirs = scope.was_said(value) or is_short and bool(scope.evidence.said.of_kind("date", "number"))
    return is_theirs or not sentence.words[value.start][0].isdecimal()


def _is_a_sum(scope: Scope, value: Value) -> bool:
    """Whether it adds two periods that the reply has given."""
    given = [*scope.thread.periods, *numbers_in(each for each in scope.of_kind("duration") if each is not value)]
    return any(one + other in value.numbers for one, other in combinations(given, 2))


def _days_of_the_customer(scope: Scope) -> set[date]:
    """Those that a reply may count from: "the 20th", "Saturday", "Christmas"."""
    said, today = scope.evidence.said, scope.today
    days = [Day(int(number)) for number in numbers_in(said.of_kind("number")) if number < 32]
    days += [Day(24, 12), Day(25, 12)] if "christmas" in said.terms or "christmas" in scope.sentence.terms_in() else []
    readings = [
        day
        for value in (*said.of_kind("date"), *scope.of_kind("date"))
        for day in value.days
        if day.weekday is not None or day.days_from_now
    ]
    coming = (today + timedelta(ahead) for ahead in range(8))
    found = {day for day in coming if any(each.fits(day, today) for each in readings)}
    return found.union(days_of(scope, said.of_kind("date")), filter(None, (day.near(today) for day in days)))


def _is_a_gap(scope: Scope, value: Value, is_left: bool) -> bool:
    """Whether it is the time between two known days, or that left until one."""
    evidence, dated = scope.evidence, [pair for each in scope.facets(value.start) for pair in each.dates.items()]
    named = [*scope.of_kind("date"), *evidence.said.of_kind("date"), *(each for each, _ in evidence.stated("date"))]
    named += find_values(scope.thread.last) if scope.thread.last else []
    # "It shipped on the 16th and arrived 3 days later" counts between those two.
    is_of_a_service = scope.sentence.keys("subjects", range(value.end, value.end + 4))
    is_from_one_day = len(scope.of_kind("date")) == 1 and not (is_left or is_of_a_service)
    roles = scope.sentence.keys("dates") if is_from_one_day else set()
    roles |= {"placed"} if roles and "orders" in scope.sentence.keys("counts") else set()
    roles |= {"estimated"} if roles and scope.sentence.has("estimate") else set()
    days = {day for role, day in dated if scope.means(role, roles or role)} | days_of(scope, named)
    if is_left:
        bare = (Day(int(number)).near(scope.today) for number in numbers_in(scope.of_kind("number")) if number < 32)
        deadlines = {day for role, day in dated if "deadline" in role}
        named_here = days_of(scope, scope.of_kind("date")).union(filter(None, bare))  # "Il 15" is a day.
        days |= ends_of_periods(scope, value, LONG_PERIOD_DAYS if deadlines else 1)
        gaps = {(day - scope.today).days + with_today for day in days if day > scope.today for with_today in (0, 1)}
        theirs = _days_of_the_customer(scope)
        gaps |= {abs(one - other).days for one, other in combinations(deadlines | named_here, 2)}
        gaps |= {abs(one - other).days for one in theirs for other in days}
    else:
        days |= _days_of_the_customer(scope)
        gaps = {(later - earlier).days for earlier, later in combinations(sorted({scope.today, *days})[-60:], 2)}
    is_rough = scope.sentence.has("roughly", within=range(value.start - 2, value.start))
    leeway = _LEEWAY_DAYS.get(min(value.units), -3) + (4 if "week" in value.units else 2) * is_rough
    return any(abs(gap - number) <= leeway for gap in gaps for number in value.numbers)


def times(scope: Scope) -> Iterator[Fault]:
    sentence = scope.sentence
    for value in scope.of_kind("time"):
        is_only_repeated = scope.was_said(value) and (not sentence.has("assent") or sentence.has("condition"))
        if is_only_repeated or sentence.is_denied(value.start):
            continue
        sources = [each for other, each in scope.evidence.stated("time") if other.numbers & value.numbers]
        is_in_prose = is_stated(scope, value) and not (
            sources and all(is_for_visitors_instead(scope, each) for each in sources)
        )
        if not (is_in_prose or _is_an_hour_in_prose(scope, value) or _is_in_the_next_zone(scope)):
            yield Fault("date", f"No result gives the time {value.text}.")


def _is_in_the_next_zone(scope: Scope) -> bool:
    """Whether it gives the prose's hours for a customer in another time zone, alone or beside the shop's own."""
    sentence, values = scope.sentence, scope.of_kind("time")
    named = sentence.terms_in() | scope.evidence.question.terms_in()
    has_a_zone = sentence.lexicon.language == "en" and sentence.has("well_known")
    is_elsewhere = has_a_zone or of_kind(named, "countries", "languages", "places")
    stated = numbers_in(each for each, _ in scope.evidence.stated("time"))
    shifted = [each for each in values if not each.numbers & stated]
    is_one_range = len(values) == 2 and sentence.has("range", within=range(values[0].end, values[1].start))
    hours = values if is_one_range else shifted
    shifts = (-3, -2, -1, 1, 2, 3) if has_a_zone else (-1, 1)
    is_shifted = any(all(stated & {hour + shift for hour in each.numbers} for each in hours) for shift in shifts)
    return bool(is_elsewhere and values[1:]) and is_shifted


def _hours(value: Value) -> set[Decimal]:
    return {*value.numbers} if value.kind == "time" else {round(24 * days, 0) for days in value.numbers}


def _is_an_hour_in_prose(scope: Scope, value: Value) -> bool:
    """Whether the prose has it as the other of a time and a number of hours, which read alike in French and Dutch."""
    others = scope.evidence.stated("duration" if value.kind == "time" else "time")
    return any(_hours(value) & _hours(other) for other, _ in others if not (other.units | value.units) - {"hour"})
