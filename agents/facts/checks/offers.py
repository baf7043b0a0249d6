"""Checks that a service or a way to pay which the reply affirms is affirmed by the evidence."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.sentences import Hit


def offers(scope: Scope) -> Iterator[Fault]:
    sentence, evidence = scope.sentence, scope.evidence
    if sentence.is_question or sentence.has("regret") or scope.is_under_a_denial:
        return
    for table in ("offers", "brands"):
        for hit in sentence.longest_hits(table):
            if _is_supported(scope, table, hit) or _is_withheld_from_them(scope, hit):
                continue
            if evidence.mentions(hit.key) or _is_offered_unprompted(scope, table, hit):
                name = " ".join(sentence.written[hit.start : hit.end])
                yield Fault("offer", f"No result says that “{name}” is offered or allowed.")
    is_a_plain_yes = scope.is_a_yes and not (sentence.has("negation") or "offers" in sentence.hits or scope.values)
    if is_a_plain_yes and evidence.has_prose_results and evidence.question.is_question:
        if not all(map(evidence.mentions, evidence.question.keys("offers"))):
            yield Fault("offer", "No result says that what the customer asks for is offered.")


def _is_supported(scope: Scope, table: str, hit: Hit) -> bool:
    sentence, evidence, mentions = scope.sentence, scope.evidence, scope.evidence.mentions(hit.key)
    if any(each.affirms(at) for at, each in mentions) or hit.key in evidence.labels.mentions:
        return True
    if sentence.has("condition") and any(each.sentence.has("condition") for _, each in mentions):
        return True  # It may be giving the exception.
    if table == "brands":
        return not hit.key.startswith(sentence.written[hit.start])  # "Ideal" is not iDEAL.
    # The prose may have it in words that the list lacks.
    own = [each.main for each in sentence.meanings[hit.start : hit.end] if each.main]
    return bool(own) and not mentions and any(all(each & terms for each in own) for terms in evidence.affirmed)


def _is_withheld_from_them(scope: Scope, hit: Hit) -> bool:
    """Whether it is denied or supposed. The negation in "never expires" is part of the offer."""
    sentence = scope.sentence
    if sentence.has("negation", within=range(hit.start, hit.end)):
        return scope.is_supposed(hit.start)
    if sentence.has("including", within=hit.end):  # As in "instalments with no interest".
        return sentence.has("negation", within=range(hit.start)) or scope.is_supposed(hit.start)
    turn = next(
        (at for at in range(hit.end, len(sentence.words)) if sentence.has("contrary", within=at)), len(sentence.words)
    )
    rest = range(sentence.clause(hit.start).start, turn)
    return sentence.has("negation", within=rest, unless="without") or scope.is_hedged(hit.start)


def _is_offered_unprompted(scope: Scope, table: str, hit: Hit) -> bool:
    """Whether something that the evidence never names is put forward as the shop's, and not as the customer's wish."""
    sentence = scope.sentence
    if any(each.topic in ("request", "handover") for each in scope.claims) or "request" in scope.evidence.actions:
        return False
    if hit.key in ("same_day", "next_day") and sentence.has("general"):
        return False
    was_looked_up = table == "brands" and scope.evidence.has_prose_results and not scope.evidence.focus
    if hit.key in scope.evidence.said.mentions and not was_looked_up:
        return sentence.has("assent") or scope.is_a_yes or sentence.has("speaker") and not sentence.has("modal")
    return table == "brands" or not scope.evidence.focus
