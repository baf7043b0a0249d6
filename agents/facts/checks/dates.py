"""Checks dates: each is the record's own for what it is called, is in the prose, or ends a period that is."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.dictionary import of_kind
from agents.facts.reading.values import Value, codes_in

_ALSO = {"estimated": "delivered", "requested": "placed"}
"""A word for one role is often used of the other."""
_LOOSE_ROLES = {"shipped", "delivered", "placed", "requested", "refunded"}
"""Their words have other senses, as in "we received your order", so they bind a date only beside a claim."""
LONG_PERIOD_DAYS = 60


def dates(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("date"):
        roles, facets = _roles(scope, value), scope.facets(value.start)
        if not roles and scope.sentence.keys("holidays", value.start):
            continue
        if value.days[0].weekday is not None and not (value.days[0].day or scope.mentions):
            facets = with_details(scope.subjects(value.start))
        own = {day for each in facets for role, day in each.dates.items() if scope.means(role, roles)}
        if _fits(scope, value, own) or _is_not_asserted(scope, value) or _is_from_elsewhere(scope, value, roles, own):
            continue
        role = next((role for role in sorted(roles) if any(role in each.dates for each in facets)), "")
        true = {each.dates[role] for each in facets if role in each.dates}
        yield Fault(
            "date", f"No result gives the date {value.text} for this.", scope.truth(value, f"date.{role}", true)
        )


def _fits(scope: Scope, value: Value, days: Iterable[date]) -> bool:
    return any(reading.fits(day, scope.today) for day in days for reading in value.days)


def _roles(scope: Scope, value: Value) -> set[str]:
    """What it is called the date of. With no record in sight, it has no role."""
    sentence = scope.sentence
    roles = {hit.key for hit in scope.labels("dates", value, reach_after=9)}
    if len(scope.of_kind("date")) == 1:
        asserted = _asserted_beside(scope, value)
        if "delivered" in asserted and not sentence.has("estimate"):
            roles -= {"estimated"}
        roles = roles | asserted & {"shipped", "delivered", "refunded"} or _roles_asked_for(scope, value)
    if "delivered" in roles and sentence.has("estimate", "future"):
        roles.add("estimated")
    if not roles and "sending_back" in sentence.keys("subjects", sentence.stretch(value.start)):
        roles = {"deadline"}
    follows_order = "orders" in sentence.keys("counts", range(value.start - 2, value.start))
    if value.days[0].days_from_now is not None and follows_order:
        roles.add("placed")  # As in "your order of yesterday".
    return roles | {_ALSO[role] for role in roles & _ALSO.keys()} if scope.subjects(value.start) else set()


def _asserted_beside(scope: Scope, value: Value) -> set[str]:
    """The topics of its clause. A date that stands alone, as in "It has shipped, on 3 May", has those before it."""
    sentence, clause = scope.sentence, scope.sentence.clause(value.start)
    is_alone = len(clause) < value.end - value.start + 4 and not sentence.has("joiner", within=clause.start)
    claims = [each for each in scope.claims if each.position in clause]
    if is_alone and not claims:
        is_set_in = sentence.word(clause.stop) == ","  # "It was, on 3 May, delivered."
        claims = [
            each
            for each in scope.claims
            if each.position in sentence.stretch(value.start) or is_set_in and each.position == clause.stop + 1
        ]
    return {each.topic for each in claims if each.stance == "asserted"}


def _roles_asked_for(scope: Scope, value: Value) -> set[str]:
    """A bare date that opens the reply, or follows a yes, is the one that the customer asked for."""
    question = scope.evidence.question
    is_the_answer = scope.is_first(value) and not scope.thread.last and not scope.claims and scope.evidence.focus
    if not (scope.sentence.has("assent") or is_the_answer and value.days[0].day):
        return set()
    return {"deadline"} if is_the_answer and "sending_back" in question.keys("subjects") else question.keys("dates")


def _is_not_asserted(scope: Scope, value: Value) -> bool:
    """Whether it is denied, supposed, or a point of reference, as in "before Friday"."""
    sentence = scope.sentence
    if value.days[0].days_from_now == 0 and _is_only_the_present(scope, value):
        return True
    if scope.is_set_aside(value) or scope.is_supposed(value.start):
        return True
    before = range(value.start - 3, value.start)
    is_reference = sentence.has("relative", within=before) or sentence.has("relative", within=value.end)
    is_loose = is_reference or sentence.is_denied(value.start) or sentence.has("reported")
    if scope.was_said(value):
        return is_loose or len(scope.of_kind("date")) > 1
    return is_loose and not value.days[0].day


def _is_only_the_present(scope: Scope, today: Value) -> bool:
    """As in "its status today", "5 days late today", "two weeks from today" and "I can ask today"."""
    sentence, clause = scope.sentence, scope.sentence.clause(today.start)
    is_counted = scope.of_kind("duration") and not any(each.position in clause for each in scope.claims)
    is_an_offer = sentence.has("modal", within=clause) and sentence.has("speaker", within=clause)
    return bool(is_counted) or is_an_offer or "status" in sentence.terms_in()


def _is_from_elsewhere(scope: Scope, value: Value, roles: set[str], own: set[date]) -> bool:
    """Whether a date that is not the record's own for its role has some other ground."""
    evidence, said = scope.evidence, value.days[0]
    if not said.day and len(scope.sentence.keys("weekdays")) > 1 and of_kind(scope.evidence.all_affirmed, "days"):
        return True  # Opening days have a check of their own.
    if _is_promised(scope, value):
        is_counted = scope.of_kind("duration") or "answering" in scope.sentence.keys("subjects")
        return bool(is_counted) and _fits(scope, value, ends_of_periods(scope, value, 1))
    others = days_of(scope, scope.of_kind("date"))
    if said.weekday is not None and not said.day and len(others) == 1 and len(scope.of_kind("date")) == 2 and not own:
        return _fits(scope, value, others)  # As in "12 January, which is a Friday".
    is_vague = not said.day and said.third is None
    known = {day for each in with_details(evidence.records.values()) for day in each.dates.values()}
    if not roles and _names_the_day_asked_for(scope, value):
        return _fits(scope, value, {day for day in known if day >= scope.today} or known)
    if not roles and (is_vague and not said.year or scope.was_said(value) or _is_this_week(scope, value)):
        return True
    is_bound = roles - _LOOSE_ROLES or roles == {"placed"} or any(claim.topic in roles for claim in scope.claims)
    is_the_answer = own and not (scope.claims or "dates" in scope.sentence.hits)
    if (not (is_bound or is_the_answer) or "deadline" in roles and not own) and _fits(
        scope, value, {*known, scope.today}
    ):
        return True
    of_the_code = [
        other
        for other, each in evidence.stated("date")
        if scope.offer_codes & (codes_in(each.sentence) or set[str]().union(*map(codes_in, each.context)))
    ]
    if of_the_code and not (roles - {"deadline"} or is_vague or len(scope.of_kind("date")) > 1):
        return _fits(scope, value, {scope.today, *days_of(scope, of_the_code)})
    stated = days_of(scope, (other for other, _ in evidence.stated("date"))) - {scope.today}
    if not (said.day or said.year):
        return not (own and is_vague) and _fits(scope, value, stated)
    if not roles and any(other.days == value.days for other, _ in evidence.stated("date")):
        return True
    is_counted = "sending_back" not in scope.about and ("duration" in scope.thread.about or scope.of_kind("duration"))
    # Beside the last day for a return, there may be that of a warranty.
    ends = ends_of_periods(scope, value, LONG_PERIOD_DAYS if own and not is_counted else 1)
    return _fits(scope, value, stated | ends)


def _is_promised(scope: Scope, value: Value) -> bool:
    """Whether a day such as "today" or "next week" is set for a promise, or for new stock."""
    said = value.days[0]
    if said.weeks_from_now == 1 and scope.evidence.on_sale and not scope.evidence.records:
        return not scope.was_said(value)
    if said.month or scope.evidence.mentions(str(said.weekday), in_results=True):
        return False
    clause = scope.sentence.clause(value.start)
    is_firm = scope.sentence.has("future", within=clause) and not scope.sentence.has("modal", "estimate", within=clause)
    is_firm &= said.weekday is None and not scope.was_said(value)
    return is_firm or any(claim.stance == "promised" and claim.position in clause for claim in scope.claims)


def _names_the_day_asked_for(scope: Scope, value: Value) -> bool:
    """Whether a weekday is the whole answer about a record, as in "That's this Wednesday"."""
    is_bare = len(scope.values) == 1 and len(scope.sentence.words) < 8 and not scope.thread.last
    is_of_a_record = bool(scope.evidence.focus) and not scope.evidence.has_prose_results
    return is_bare and is_of_a_record and value.days[0].weekday is not None and not scope.was_said(value)


def _is_this_week(scope: Scope, value: Value) -> bool:
    """As in "Saturday is the 9th"."""
    coming = (scope.today + timedelta(days) for days in range(14))
    has_a_name = not scope.sentence.hits.keys().isdisjoint(("weekdays", "days") if value.days[0].day else ("weekdays",))
    return has_a_name and "kinds" not in scope.sentence.hits and _fits(scope, value, coming)


def days_of(scope: Scope, values: Iterable[Value]) -> set[date]:
    return {near for value in values for day in value.days if (near := day.near(scope.today))}


def ends_of_periods(scope: Scope, value: Value, shortest: int) -> set[date]:
    """The days on which a period from the evidence ends, counted from a day of the record or of the customer's."""
    periods = [*scope.of_kind("duration"), *(period for period, _ in scope.evidence.stated("duration")[:40])]
    starts = {day for each in scope.facets(value.start) for role, day in each.dates.items() if "deadline" not in role}
    ends = set()
    starts |= days_of(scope, scope.evidence.said.of_kind("date"))
    for start in {day for day in starts if day.year < 9000} or {scope.today}:  # 9999-12-31 stands for "never".
        for length in {int(days) for period in periods for days in period.numbers if shortest <= days < 4000}:
            weeks, days = divmod(length, 5)
            years, month = divmod(start.month - 1 + length // 30, 12)
            in_working_days = start + timedelta(7 * weeks + days + 2 * (start.weekday() + days > 4))
            in_months = date(start.year + years, month + 1, 1) + timedelta(start.day - 1)
            ends |= {start + timedelta(length), in_working_days, in_working_days if length % 30 else in_months}
    return ends
