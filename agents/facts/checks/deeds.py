"""Checks that the assistant claims no deed, in whatever words, while no tool has done anything."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.dictionary import with_broader
from agents.facts.reading.sentences import Sentence
from chatsite.lib.texts import Text


def deeds(scope: Scope) -> Iterator[Fault]:
    sentence, evidence = scope.sentence, scope.evidence
    if not sentence.has("myself") or sentence.is_question or evidence.actions or evidence.states:
        return
    if any("request" in each.states for each in with_details(evidence.records.values())):
        return
    starts = [at for at in range(len(sentence.words)) if sentence.has("myself", within=at)]
    # In "I have checked it and booked a courier", the second verb has the same subject.
    ends = {sentence.clause(at).stop for at in starts}
    starts += [at for at in ends if sentence.has("joiner", within=at) and sentence.has("participle", within=at + 1)]
    if any(_opens_a_deed(sentence, at) for at in starts):
        yield Fault(
            "statement", "It says that something was done, and no tool has done anything.", Text("facts.not_done")
        )


def _opens_a_deed(sentence: Sentence, start: int) -> bool:
    """As "I have" does in "I have booked it", but not in "I have checked" or "all I have is what you ordered"."""
    clause = sentence.clause(start)
    rest = range(start, clause.stop)
    verb = next((at for at in rest if sentence.has("participle", within=at, unless="common")), None)
    if verb is None or sentence.has("verb", within=rest, unless="myself"):
        return False
    up_to_it = range(clause.start, verb + 2)
    is_to_a_carrier = sentence.keys("carriers", rest) and "tell" in sentence.terms_in(rest)
    is_harmless = "consult" in with_broader(sentence.terms_in(up_to_it)) and not is_to_a_carrier
    return not (is_harmless or sentence.has("negation", "modal", "condition", "courtesy", within=up_to_it))
