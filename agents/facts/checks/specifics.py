"""Checks details that only prose can support: a cause, a service, a city, a language, a country or an opening day."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import of_kind
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.values import numbers_in

_BY_PHONE, _IN_PERSON = {"call", "phone", "hotline", "line"}, {"showroom", "visit", "store", "shop"}
_OPENING = {"open", "reach", *_BY_PHONE}


def specifics(scope: Scope) -> Iterator[Fault]:
    sentence = scope.sentence
    if sentence.is_question or scope.is_under_a_denial:
        return
    listed = {hit.start for table in ("specifics", "countries", "regions") for hit in sentence.hits.get(table, ())}
    for at in sorted({*sentence.positions_of(*_IS_SUPPORTED), *listed}):
        for kind, is_supported in _IS_SUPPORTED.items():
            terms = of_kind(sentence.terms[at], kind)
            has_other_senses = at not in listed and len(sentence.meanings[at].kinds) > 1
            if not terms or has_other_senses or scope.is_hedged(at) or sentence.has("regret") and kind != "specifics":
                continue
            if not is_supported(scope, at, terms):
                yield Fault("statement", f"No result says “{sentence.written[at]}” of this.")


def _is_known(scope: Scope, terms: set[str]) -> bool:
    return any(prose.has_any(terms) for prose in (scope.evidence.labels, *scope.evidence.prose))


def _is_denied_in_prose(scope: Scope, terms: set[str]) -> bool:
    return any(terms & each.sentence.terms_in(words) for each, words in scope.evidence.rulings)


def _is_only_repeated(scope: Scope, at: int, terms: set[str]) -> bool:
    sentence = scope.sentence
    is_confirmed = sentence.has("assent", within=range(2)) or sentence.has("also", within=sentence.clause(at))
    return scope.evidence.said.has_any(terms) and not is_confirmed


def _has_ground(scope: Scope, at: int, terms: set[str]) -> bool:
    is_loose = scope.sentence.has("general") or scope.sentence.has(
        "modal", "condition", within=scope.sentence.clause(at)
    )
    is_loose |= not scope.sentence.terms_in(scope.sentence.clause(at)).isdisjoint(("check", "ask"))  # It is advice.
    is_loose |= "specifics:few_left" in terms and not scope.evidence.on_sale
    is_loose |= "decline" in terms and "rejected" in scope.states(at)
    is_ruled_out = (
        scope.sentence.has("future") and _is_denied_in_prose(scope, terms) and not terms & scope.evidence.all_affirmed
    )
    return is_loose or _is_known(scope, terms) and not is_ruled_out or _is_only_repeated(scope, at, terms)


def _is_a_known_place(scope: Scope, at: int, terms: set[str]) -> bool:
    is_of_the_shop = (
        scope.evidence.records or scope.evidence.has_prose_results or scope.sentence.has("speaker", "customer")
    )
    if not is_of_the_shop:
        return True
    return scope.sentence.written[at].islower() or _is_known(scope, terms) or scope.evidence.said.has_any(terms)


def _is_spoken(scope: Scope, at: int, terms: set[str]) -> bool:
    spoken = of_kind(scope.evidence.all_affirmed, "languages")
    is_a_zone = scope.sentence.terms_in(range(max(at - 1, 0), at + 2)) & {"time", "hour"}
    is_a_country = scope.sentence.keys("countries", at)
    is_of_the_chat = scope.sentence.terms_in() & {"chat", "write", "email"} or not (
        scope.sentence.terms_in() & {*_BY_PHONE, "team", "speak", "support"} or scope.is_a_yes or scope.of_kind("code")
    )
    return not spoken or bool(terms & spoken or is_a_zone or is_a_country or is_of_the_chat)


def _is_served(scope: Scope, at: int, terms: set[str]) -> bool:
    sentence, served = scope.sentence, scope.evidence.all_affirmed
    is_promised = "sending" in sentence.keys("subjects", sentence.clause(at)) or sentence.has("assent", "also")
    is_promised &= not (sentence.written[at].islower() or scope.of_kind("time"))
    regions = {term.replace("members:", "countries:") for term in sentence.terms[at]}
    is_closed = _is_denied_in_prose(scope, {"subjects:abroad", "outside"})
    is_open_ended = not is_closed and (
        not of_kind(served, "countries") or served & {"offers:worldwide", "subjects:abroad"}
    )
    is_denied = sentence.has("negation", within=range(at, len(sentence.words)))
    if not is_promised or is_denied or sentence.keys("regions", at) or terms & served:
        return True
    return not _is_denied_in_prose(scope, terms) and bool(regions & served or is_open_ended)


def _is_an_opening_day(scope: Scope, at: int, terms: set[str]) -> bool:
    """Where the reply gives hours, the day must be one of those that have them."""
    sentence, hours = scope.sentence, numbers_in(scope.of_kind("time"))
    if scope.evidence.focus or not scope.evidence.has_prose_results:
        return True
    statements = (each for prose in scope.evidence.prose[1:] for each in prose.statements)
    timetables = [each for each in statements if _gives_open_days(each.sentence)]
    timetables = [each for each in timetables if not is_for_visitors_instead(scope, each)] or timetables
    if not (timetables and (hours or sentence.terms_in() & _OPENING or len(terms) > 1)):
        return True
    if any(value.days[0].day and value.start <= at < value.end for value in scope.of_kind("date")):
        return True
    if any(
        hours <= numbers_in(each.values) and "daily" in each.sentence.words for _, each in scope.evidence.stated("time")
    ):
        return True
    fitting = [each for each in timetables if hours and hours <= numbers_in(each.values)] or timetables
    days = set[str]().union(*(each.affirmed_terms() for each in fitting))
    return terms <= days or "close" in sentence.terms_in(sentence.stretch(at))


def is_for_visitors_instead(scope: Scope, statement: Statement) -> bool:
    """Whether the reply is about the phone, and the statement's hours are those of a showroom."""
    asked = scope.sentence.terms_in() & (_BY_PHONE | _IN_PERSON) or scope.evidence.question.terms_in()
    own = statement.sentence.terms_in()
    around = own if own & _BY_PHONE else own.union(*(each.terms_in() for each in statement.context[:-1]))
    return bool(asked & _BY_PHONE and around & _IN_PERSON) and not (asked & _IN_PERSON or own & _BY_PHONE)


def _gives_open_days(sentence: Sentence) -> bool:
    days = sentence.hits.get("weekdays", [])
    return bool(days) and "close" not in sentence.terms_in(range(days[0].start))


_IS_SUPPORTED = {
    "specifics": _has_ground,
    "places": _is_a_known_place,
    "languages": _is_spoken,
    "countries": _is_served,
    "days": _is_an_opening_day,
}
