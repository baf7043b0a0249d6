"""Checks that a figure from prose is said of the thing that the prose says it of."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import kind_of, of_kind, with_broader
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import CONCEPTS, Sentence
from agents.facts.reading.values import Value, codes_in, numbers_in


_FACETS = {
    **dict.fromkeys(("goods", "materials", "qualities"), "what"),
    **dict.fromkeys(("countries", "members", "places"), "where"),
    **dict.fromkeys(("subjects", "conditions", "offers"), "service"),
    **{kind: kind for kind in ("names", "codes", "days")},
}
"""The kinds of term that tell two figures of an article apart, by the question that they answer."""
SAME_SCALE = 12
"""A period of two years is not mistaken for one of two days."""


def is_stated(scope: Scope, value: Value) -> bool:
    """Whether the prose has this figure, and no other that fits more of the reply's words."""
    alike = [found for found in scope.evidence.stated(value.kind, "number") if _is_comparable(value, *found)]
    same = [(other, each) for other, each in alike if other.numbers & value.numbers]
    if not same or scope.sentence.has("exclusion", within=scope.sentence.clause(value.start)):
        return bool(same)
    said = numbers_in(scope.of_kind(value.kind))
    rivals = [(other, each) for other, each in alike if not other.numbers & said and _is_in_scale(value, other)]
    sentence, last = scope.sentence, scope.thread.last or scope.evidence.question
    words = _telling_words(sentence, value, scope.values, [] if sentence.is_list_item else [last], is_a_reply=True)
    clues = [with_broader(terms) | {term.replace("members:", "countries:") for term in terms} for terms in words]
    codes = of_kind(set[str]().union(*clues), "codes") & sentence.terms_in()
    fits, rival_fits = (
        [
            {at for at, terms in enumerate(clues) if terms & subject}
            for subject in (_subject_of(*found) for found in side)
            if not (codes and (theirs := of_kind(subject, "codes")) and not codes & theirs)
        ]
        for side in (same, rivals)
    )
    best, best_rival = (max((_overlap(scope, each) for _, each in side), default=0) for side in (same, rivals))
    is_a_service = [all(":" in term and kind_of(term) in ("subjects", "conditions") for term in terms) for terms in words]
    def beats(rival, fit):
        return rival > fit and (best_rival > best + SV or not all(is_a_service[at] for at in rival - fit))
    if not any(not any(beats(rival, fit) for rival in rival_fits) for fit in fits):
        return False
    return best_rival < best + CLEARLY_MORE


CLEARLY_MORE = 4
SV = 0


def _overlap(scope: Scope, statement: Statement) -> int:
    """How many words of the sentence and the question are in the statement, or in the one before it."""
    theirs = statement.sentence.terms_in().union(*(each.terms_in() for each in statement.context))
    ours = {*scope.sentence.terms, *scope.evidence.question.terms}
    return sum(bool(terms & theirs) and not of_kind(terms, "general") for terms in ours)


def _is_in_scale(value: Value, other: Value) -> bool:
    sizes = sorted(max(each.numbers, default=0) for each in (value, other))
    return value.kind != "duration" or sizes[1] <= SAME_SCALE * sizes[0]


def _subject_of(value: Value, statement: Statement) -> set[str]:
    words = _telling_words(statement.sentence, value, statement.values, statement.context)
    subject = {term for terms in words for term in terms if kind_of(term) != "members"}
    # Every figure in an article on shipping is for that, unless it names another service.
    is_on_shipping = any("sending" in each.keys("subjects") for each in (statement.sentence, *statement.context))
    is_other = statement.sentence.keys("subjects") & {"sending_back", "refunding", "exchanging", "repairing"}
    return subject | ({"subjects:sending"} if is_on_shipping and not is_other else set())


def _telling_words(sentence: Sentence, value: Value, values: list[Value], context: Sequence[Sentence], is_a_reply: bool = False) -> list[set[str]]:
    """The words that tell what a figure is for. From further away come only those of a facet that is still open."""
    words: list[set[str]] = []
    own = _share_of(sentence, value, values)
    for source, where in ((sentence, own), (sentence, range(own.start)), *((each, range(len(each.words))) for each in context)):
        settled = {_FACETS[kind_of(term)] for terms in words for term in terms}
        for at in where:
            terms = {term for term in source.terms[at] if _FACETS.get(kind_of(term), "") not in {"", *settled}}
            if not source.written[at].istitle() or at in source.listed:
                terms -= of_kind(terms, "names")
            if source is not sentence and is_a_reply:
                terms -= of_kind(terms, "subjects", "conditions", "offers")
            if source is sentence and at > value.start:  # As in "30 days from delivery".
                terms.discard("subjects:sending")
            words += [terms] if terms else []
    return words


def _share_of(sentence: Sentence, value: Value, values: list[Value]) -> range:
    """The words that go with a figure, where a sentence has several: "frames 10 years, motors 5 years"."""
    cuts = [0, len(sentence.words)]
    for earlier, later in pairwise(each for each in values if each.kind == value.kind):
        breaks = sorted({sentence.clause(at).start for at in range(earlier.end, later.end)} - {sentence.clause(earlier.start).start})
        if breaks and sentence.terms_in(range(breaks[0], sentence.clause(later.start).stop)):
            marks = [at for at in breaks if not sentence.words[at].isalpha()] or breaks
            is_named_after = of_kind(sentence.terms_in(range(earlier.end, breaks[0])), "goods", "countries", "days")
            cuts.append(marks[-1] if is_named_after else marks[0])
    return range(max(cut for cut in cuts if cut <= value.start), min(cut for cut in cuts if cut > value.start))


def _is_comparable(value: Value, other: Value, statement: Statement) -> bool:
    if other.kind == value.kind:
        return value.kind == "duration" or not (value.units and other.units) or bool(value.units & other.units)
    sentence = statement.sentence  # A table may have the unit in its header.
    header = range(sentence.stretch(max(sentence.stretch(other.start).start - 1, 0)).start, other.start)
    units = sentence.keys("units", header)
    has_no_sums = not any(each.kind == "amount" for each in statement.values)
    return bool(value.units & (units | (sentence.keys("currencies", header) if has_no_sums else set())))


def percentages(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("percent"):
        is_theirs = scope.was_said(value) and scope.sentence.has("negation", "modal") or scope.is_set_aside(value)
        is_an_option = value.numbers & numbers_in(scope.evidence.labels.of_kind("percent"))
        if not (100 in value.numbers or is_an_option or is_theirs or is_stated(scope, value) or _is_a_share(scope, value)):
            yield Fault("percent", f"No result gives {value.text}% for this.")


def _is_a_share(scope: Scope, value: Value) -> bool:
    """Whether it is what a record's discount or tax comes to."""
    for record in scope.subjects(value.start):
        lines = [part.quantity * (part.price or 0) for part in record.parts[:50]]
        wholes = [whole for whole in (record.total, record.amounts.get("subtotal"), *lines) if whole]
        for share in filter(None, (record.amounts.get("tax"), record.amounts.get("discount"))):
            bases = {base for whole in wholes for base in (whole, whole - share, whole + share) if base}
            if any(abs(100 * share / base - number) < 0.3 for base in bases for number in value.numbers):
                return True
    return False


def measures(scope: Scope) -> Iterator[Fault]:
    """Such as 30 °C or 250 ml. One in a unit that the prose never uses may have been converted."""
    evidence, sentence = scope.evidence, scope.sentence
    labels = numbers_in(evidence.labels.of_kind("measure", "number"))
    counts = {Decimal(part.quantity) for part in evidence.ordered} | numbers_in(scope.of_kind("number"))
    for value in scope.of_kind("measure"):
        is_worked_out = sentence.has("arithmetic", "whole", "contrary") and not scope.mentions or (scope.thread.last or len(scope.of_kind("measure")) > 1) and any(
            count * label in value.numbers for count in counts for label in labels
        )
        if is_worked_out or value.numbers & labels or scope.was_said(value) or scope.is_hedged(value.start):
            continue
        known = [*(other for other, _ in evidence.stated("measure")), *evidence.labels.of_kind("measure")]
        is_of_an_item = evidence.records and not evidence.has_prose_results and (scope.mentions or scope.asked_about)
        is_in_their_unit = any(other.units == value.units for other in known) and not scope.of_kind("number")
        if (is_of_an_item or is_in_their_unit) and not is_stated(scope, value):
            yield Fault("amount", f"No result gives the measure {value.text}.")
