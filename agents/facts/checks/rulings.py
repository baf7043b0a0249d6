"""Checks that a reply does not affirm what an article rules out, or waive what it requires."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import option_keys
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import Terms, of_kind, with_broader
from agents.facts.reading.prose import denials, is_in_an_offer
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.values import codes_in
from chatsite.lib.offload import checkpoint

_ALLOWING = {"include", "cover", "accept", "offer", "possible", "available", "apply", "valid", "allow", "option"}
_NEEDED = {"necessary", "need", "require"}
AMBIGUOUS = 3
"""A word with more senses than this is weak evidence of any one."""


class _Word(NamedTuple):
    terms: set[str]
    is_allowed: bool
    """Its clause says that it is included, possible or the like."""
    is_asked: bool = False


def rulings(scope: Scope) -> Iterator[Fault]:
    sentence = scope.sentence
    is_bad_news = sentence.has("regret", "exclusion") or scope.is_under_a_denial
    if not scope.evidence.rulings or sentence.is_question or is_bad_news:
        return
    is_likewise = "same" in sentence.terms_in(range(3)) and scope.thread.last and scope.thread.last.has("negation")
    if is_likewise or len(codes_in(sentence)) > 1:
        return
    denied = denials(sentence)
    also_denied = set[str]().union(*map(sentence.terms_in, denied))
    also_denied -= of_kind(also_denied, "general") | _ALLOWING
    for words in _affirmed_parts(scope, denied):
        for statement, ruling in scope.evidence.rulings:
            checkpoint()
            theirs = statement.sentence
            if sentence.has("condition") and theirs.has("condition", within=range(ruling.stop, ruling.stop + 3)):
                continue  # It may be giving the exception: "not refunded, unless it is faulty".
            if "outside" in theirs.terms_in(ruling):
                continue  # What it names is what is allowed: "we do not ship outside the EU".
            if not also_denied & theirs.terms_in(ruling) and _contradict(scope, words, theirs, ruling):
                yield Fault("offer", f"A result rules this out: “{theirs.text.strip()}”")


def _affirmed_parts(scope: Scope, denied: list[range]) -> Iterable[list[_Word]]:
    sentence, parts = scope.sentence, defaultdict(list)
    is_a_yes = not scope.thread.last and sentence.has("assent", within=range(2))
    in_names = {at for each in scope.mentions if scope.is_listing for at in range(each.start, each.end)}
    options = set[str]().union(*map(option_keys, scope.evidence.on_sale))
    in_names |= {at for at, terms in enumerate(sentence.terms) if terms & options}
    for at, terms in enumerate(sentence.terms):
        if not terms or at in in_names or any(at in each for each in denied):
            continue
        if not (scope.is_hedged(at) or is_in_an_offer(sentence, at)):
            start, clause = sentence.stretch(at).start, sentence.clause(at)
            is_allowed = sentence.has("also", within=clause) or not _ALLOWING.isdisjoint(sentence.terms_in(clause))
            is_of_goods = not (scope.values or sentence.has("speaker", "customer", within=clause))
            is_allowed |= is_of_goods and sentence.has("modal", within=clause, unless="must")
            parts[start].append(_Word(with_broader(terms), is_allowed or is_a_yes and not start))
    if is_a_yes:  # It affirms what was asked.
        own = sentence.terms_in()
        parts[0] += [
            _Word(with_broader(each), True, True) for each in scope.evidence.question.terms if each and not each & own
        ]
    return parts.values()


def _contradict(scope: Scope, words: list[_Word], theirs: Sentence, ruling: range) -> bool:
    """Whether the words match the ruling better than anything that the evidence affirms."""
    ruled_out, affirmed = theirs.terms_in(ruling), scope.evidence.affirmed
    shared = [word for word in words if word.terms & ruled_out]
    telling = [
        word for word in shared if not (of_kind(word.terms & ruled_out, "general") or word.terms & {*_ALLOWING, "code"})
    ]
    if not telling or any(all(word.terms & each for word in shared) for each in affirmed):
        return False
    turn = next((at for at in ruling if theirs.has("negation", "exclusion", within=at)), ruling.stop)
    # To name "the delivery charge" is not yet to say that it is refunded.
    has_the_verb = any(word.terms & theirs.terms_in(range(turn, ruling.stop)) for word in shared)
    if only_denied := [word for word in telling if not word.terms & scope.evidence.all_affirmed]:
        if all(len(word.terms) > AMBIGUOUS for word in only_denied):
            return False
        is_named = len(only_denied) > 1 or _is_all_that_is_denied(scope, only_denied[0], theirs, ruling)
        is_allowed = any(word.is_allowed and not word.is_asked for word in only_denied)
        return is_named and (is_allowed or has_the_verb and len(shared) > 1)
    # A rule for "final-sale items" is none for "items".
    own = [word for word in shared if not word.is_asked and (word in telling or word.terms & _ALLOWING)]
    return has_the_verb and len(own) > 1 and any(word.is_allowed and not word.is_asked for word in telling)


def _is_all_that_is_denied(scope: Scope, word: _Word, theirs: Sentence, ruling: range) -> bool:
    """Alone, "a charge" is not the "customs charges" that are ruled out. "Hawaii" is one of "Alaska or Hawaii"."""
    at = next(at for at in ruling if theirs.terms[at] & word.terms)
    follows_the_verb = theirs.has("negation", within=at - 2) and theirs.has(
        "verb", "modal", within=range(at - 4, at - 1)
    )
    places = [at + 1] if follows_the_verb else [at - 1, at + 1]
    beside = [theirs.terms[each] for each in places if each in ruling and not theirs.marks[each]]
    harmless = scope.evidence.all_affirmed | word.terms | _ALLOWING
    return all(not terms or terms & harmless or of_kind(terms, "general") for terms in beside)


def requirements(scope: Scope) -> Iterator[Fault]:
    """As in "the original box is not needed", where an article says that items must be in it."""
    sentence, evidence = scope.sentence, scope.evidence
    if sentence.is_question or not evidence.has_prose_results or sentence.has("condition"):
        return
    for words in denials(sentence):
        own = sentence.terms[words.start : words.stop]
        things = [each for each in own if of_kind(each, "goods", "things", "matters") and not each & _NEEDED]
        waivers = (each.sentence.terms_in(ruled) for each, ruled in evidence.rulings)
        if not (things and any(each & _NEEDED for each in own)) or any(_has_all(each, things) for each in waivers):
            continue
        for statement in (each for prose in evidence.prose[1:] for each in prose.statements):
            checkpoint()
            if statement.sentence.has("must") and _has_all(statement.affirmed_terms(), things):
                yield Fault("offer", f"A result requires this: “{statement.sentence.text.strip()}”")


def _has_all(terms: set[str], words: list[Terms]) -> bool:
    return all(terms & each for each in words)
