"""Checks that a figure from prose is said of the thing that the prose says it of."""

from collections.abc import Sequence
from itertools import pairwise

from agents.facts.checks.scope import Scope
from agents.facts.reading.dictionary import kind_of, of_kind, with_broader
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.values import Value, numbers_in
from chatsite.lib.offload import checkpoint

_SERVICES = ("subjects", "conditions", "offers")
_FACETS = {
    **dict.fromkeys(("goods", "materials", "qualities"), "what"),
    **dict.fromkeys(("countries", "members", "places"), "where"),
    **dict.fromkeys(_SERVICES, "service"),
    **{kind: kind for kind in ("names", "codes", "days")},
}
"""The kinds of term that tell two figures of an article apart, by the question that they answer."""
SAME_SCALE = 12
"""A period of two years is not mistaken for one of two days."""
CLEAR_TRAIL = 3
CLEAR_LEAD = 4
"""A figure whose statement has so many more of the reply's words is the one that was meant."""


def is_stated(scope: Scope, value: Value) -> bool:
    """Whether the prose has this figure, and no other that fits more of the reply's words."""
    alike = [found for found in scope.evidence.stated(value.kind, "number") if _is_comparable(value, *found)]
    same = [(other, each) for other, each in alike if other.numbers & value.numbers]
    if not same or scope.sentence.has("exclusion", within=scope.sentence.clause(value.start)):
        return bool(same)
    if any(
        len(numbers_in(each.values)) <= len(numbers_in(scope.values)) and scope.restates(each, value.start)
        for _, each in same
    ):
        return True
    said = numbers_in(scope.of_kind(value.kind))
    rivals = [(other, each) for other, each in alike if not other.numbers & said and _is_in_scale(value, other)]
    lead = max((_overlap(scope, each) for _, each in rivals), default=0) - max(
        _overlap(scope, each) for _, each in same
    )
    if value.kind != "time" and not -CLEAR_TRAIL < lead < CLEAR_LEAD:
        return lead < 0
    clause = scope.sentence.clause(value.start)
    # The sum from which something is free can be mistaken only for another such sum.
    if "free" in scope.sentence.terms_in(clause) and any("free" in each.sentence.terms_in() for _, each in same):
        rivals = [(other, each) for other, each in rivals if "free" in each.sentence.terms_in()]
    words = _words_about(scope, value)
    # The word for a service is in so many statements that it decides only for a rival that leads anyway.
    deciding = {at for at, terms in enumerate(words) if lead > 0 or terms - of_kind(terms, "subjects", "conditions")}
    theirs = _fits(scope, words, rivals)
    return any(
        all(not (rival > fit and deciding & rival - fit) for rival in theirs) for fit in _fits(scope, words, same)
    )


def _words_about(scope: Scope, value: Value) -> list[set[str]]:
    """What the reply says the figure is for. The sentence before it, or the question, may name the goods or place."""
    sentence = scope.sentence
    if value.kind == "time":
        return [days for terms in _telling_words(sentence, value, scope.values, []) if (days := of_kind(terms, "days"))]
    context = [] if sentence.is_list_item else [scope.thread.last or scope.evidence.question]
    words = _telling_words(sentence, value, scope.values, context, not_from_context=_SERVICES)
    # In "10% of it, against 20 with SAVE20", the code is the other figure's.
    later = [sentence.clause(each.start).start for each in scope.of_kind("amount", "percent")]
    start = min((at for at in later if at > value.start), default=len(sentence.words))
    theirs = of_kind(sentence.terms_in(range(start, len(sentence.words))), "codes")
    return [terms for terms in words if not terms & theirs]


def _fits(scope: Scope, words: list[set[str]], figures: list[tuple[Value, Statement]]) -> set[frozenset[int]]:
    """For each figure, which of the words it is for. That of another discount code is left out."""
    clues = [with_broader(terms) | {term.replace("members:", "countries:") for term in terms} for terms in words]
    codes, fits = of_kind(set[str]().union(*words), "codes") & scope.sentence.terms_in(), set()
    for figure in figures:
        checkpoint()
        subject = _subject_of(*figure)
        if not (codes and of_kind(subject, "codes")) or codes & subject:
            fits.add(frozenset(at for at, terms in enumerate(clues) if terms & subject))
    return fits


def _overlap(scope: Scope, statement: Statement) -> int:
    """How many words of the sentence and the question are in the statement, or in the one before it."""
    checkpoint()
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


def _telling_words(
    sentence: Sentence,
    value: Value,
    values: list[Value],
    context: Sequence[Sentence],
    not_from_context: Sequence[str] = (),
) -> list[set[str]]:
    """The words that tell what a figure is for. From further away come only those of a facet that is still open."""
    own = _share_of(sentence, value, values)
    sources = [(sentence, own), (sentence, range(own.start)), *((each, range(len(each.words))) for each in context)]
    words: list[set[str]] = []
    for source, where in sources:
        settled = {_FACETS[kind_of(term)] for terms in words for term in terms}
        kinds = [kind for kind, facet in _FACETS.items() if facet not in settled]
        for at in where:
            if not (terms := of_kind(source.terms[at], *kinds)):
                continue
            if not source.written[at].istitle() or at in source.listed:
                terms -= of_kind(terms, "names")
            if source is not sentence:
                terms -= of_kind(terms, *not_from_context)
            elif at > value.start:  # As in "30 days from delivery".
                terms.discard("subjects:sending")
            words += [terms] if terms else []
    return words


def _share_of(sentence: Sentence, value: Value, values: list[Value]) -> range:
    """The words that go with a figure, where a sentence has several: "frames 10 years, motors 5 years"."""
    cuts = [0, len(sentence.words)]
    # In "tools for 3 years, batteries for 2", the last number is a period too.
    bare = [
        each
        for each in values
        if each.kind == "number" and each.start > value.start and sentence.word(each.end) in ",.;"
    ]
    for earlier, later in pairwise(
        each for each in values if each.kind == value.kind or value.kind == "duration" and each in bare
    ):
        starts = {sentence.clause(at).start for at in range(earlier.end, later.end)}
        breaks = sorted(starts - {sentence.clause(earlier.start).start})
        if not breaks and of_kind(sentence.terms_in(range(earlier.end, later.start)), "goods", "countries"):
            cuts.append(later.start)  # As in "5 for Belgium against 6 for France".
        if breaks and sentence.terms_in(range(breaks[0], sentence.clause(later.start).stop)):
            marks = [at for at in breaks if not sentence.words[at].isalpha()] or breaks
            is_named_after = of_kind(sentence.terms_in(range(earlier.end, breaks[0])), "goods", "countries", "days")
            cuts.append(marks[-1] if is_named_after else marks[0])
    return range(max(cut for cut in cuts if cut <= value.start), min(cut for cut in cuts if cut > value.start))


def _is_comparable(value: Value, other: Value, statement: Statement) -> bool:
    if other.kind == value.kind:
        return value.kind == "duration" or not (value.units and other.units) or bool(value.units & other.units)
    if value.kind == "amount" and other.text[-3:-2] == ".":
        return True  # With no sign beside it, 12.30 may be a sum as well as a time.
    sentence = statement.sentence  # A table may have the unit in its header.
    header = range(sentence.stretch(max(sentence.stretch(other.start).start - 1, 0)).start, other.start)
    units = sentence.keys("units", header)
    has_no_sums = not any(each.kind == "amount" for each in statement.values)
    return bool(value.units & (units | (sentence.keys("currencies", header) if has_no_sums else set())))
