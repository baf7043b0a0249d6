"""Checks promises, and what the shop is said to offer or allow, against what the prose affirms and rules out."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import Claim
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import Hit
from agents.facts.reading.values import codes_in, figures_in


def may_be_promised(scope: Scope, claim: Claim) -> bool:
    evidence, topic = scope.evidence, claim.topic
    if topic == "guarantee":  # "I promise!" alone promises nothing.
        return not (scope.of_kind("date", "duration") or any(other.topic != topic for other in scope.claims))
    if topic in ("shipped", "delivered") and not scope.subjects(claim.position):
        return True  # It is said of no order, and its period has a check of its own.
    if topic == "other_action" and not scope.sentence.has("future"):
        return True  # As in "we hold an order for 7 days".
    if topic == "voucher" and scope.of_kind("percent", "amount", "code") and evidence.stated("percent", "code"):
        return True  # Its figures have checks of their own.
    if topic == "handover" and evidence.mentions("answering", in_results=True):
        return True
    if _is_ruled_out(scope, claim):
        return False
    prospects = evidence.prospects.union(*(each.prospects for each in scope.facets(claim.position)))
    is_a_what_if = scope.sentence.has("modal") and scope.of_kind("amount")
    if any(scope.means(each.split()[0] if is_a_what_if else each, {topic}) for each in prospects):
        return True
    mentions = evidence.mentions(topic)
    if _is_affirmed([(at, each) for at, each in mentions if figures_in(scope.values) & figures_in(each.values)]):
        return True
    return any(_applies(scope, claim, each, at) and each.offers(topic, at) for at, each in mentions)


def _is_ruled_out(scope: Scope, claim: Claim) -> bool:
    """Whether the prose denies the promise for the charge that it names, as with a refund of the shipping."""
    mentions = scope.evidence.mentions(claim.topic)
    for role in scope.sentence.keys("amounts", scope.sentence.clause(claim.position)) - {claim.topic, "total"}:
        about = [(at, each) for at, each in mentions if role in each.sentence.keys("amounts", each.sentence.clause(at))]
        if about and not _is_affirmed(about):
            return True
    return False


def _applies(scope: Scope, claim: Claim, statement: Statement, position: int) -> bool:
    """An offer for faulty goods is none for all goods, and free shipping is no free return."""
    ours, theirs = scope.sentence, statement.sentence
    subjects = [each.keys("subjects", each.clause(at)) for each, at in ((ours, claim.position), (theirs, position))]
    if claim.topic == "free" and all(subjects) and not subjects[0] & (theirs.keys("subjects").union(*(each.keys("subjects") for each in statement.context[-1:]))):
        return False
    if claim.topic == "refunded" and "sending_back" in theirs.keys("subjects") - scope.about:
        return False
    is_conditional = ours.has("condition", within=range(3))  # Its condition may be in other words.
    return is_conditional or not theirs.keys("conditions") or bool(theirs.keys("conditions") & scope.about)


def _is_affirmed(mentions: list[tuple[int, Statement]]) -> bool:
    return any(statement.affirms(at) for at, statement in mentions)


def offers(scope: Scope) -> Iterator[Fault]:
    """A service, a way to pay or a country that the reply affirms must be affirmed by the evidence."""
    sentence, evidence, opening = scope.sentence, scope.evidence, scope.thread.opening
    if sentence.is_question or sentence.is_list_item and opening and opening.opens_a_denial:
        return
    for table in sentence.hits.keys() & {"offers", "limits", "brands", "countries"}:
        for hit in sentence.longest_hits(table):
            mentions, name = evidence.mentions(hit.key), " ".join(sentence.written[hit.start : hit.end])
            if hit.key == "minimum" and sentence.has("negation", within=range(hit.start - 4, hit.start)):
                if mentions and all(statement.affirms(at) for at, statement in mentions):
                    yield Fault("offer", "The results do set a minimum.")
            is_supported = _is_affirmed(mentions) or hit.key in evidence.labels.mentions
            if not is_supported and _is_put_forward(scope, table, hit):
                if mentions or _is_offered_unprompted(scope, table, hit):
                    yield Fault("offer", f"No result says that “{name}” is offered or allowed.")


def _is_put_forward(scope: Scope, table: str, hit: Hit) -> bool:
    sentence, clause = scope.sentence, scope.sentence.clause(hit.start)
    if scope.is_hedged(hit.start) or sentence.has("negation", within=range(clause.start, len(sentence.words))):
        return False
    return table != "countries" or "sending" in sentence.keys("subjects", clause) or sentence.has("assent")


def _is_offered_unprompted(scope: Scope, table: str, hit: Hit) -> bool:
    """Whether something that the evidence never names is put forward as the shop's, and not as the customer's wish."""
    sentence = scope.sentence
    if hit.key == "combining" and not scope.evidence.focus:  # "One code per order" rules it out without naming it.
        return any(codes_in(each) or "code" in each.keys("kinds") for each in (sentence, scope.evidence.question))
    if table in ("countries", "limits") or sentence.keys("topics") & {"request", "handover"}:
        return False
    if hit.key in scope.evidence.said.mentions:
        return sentence.has("assent") or sentence.has("speaker") and not sentence.has("modal")
    return table == "brands" or not scope.evidence.focus


def specifics(scope: Scope) -> Iterator[Fault]:
    """Details that no record has, such as that a product is discontinued, must come from prose."""
    sentence = scope.sentence
    for hit in sentence.longest_hits("specifics"):
        around = (range(sentence.stretch(hit.start).start, hit.start), range(hit.end, hit.end + 3))
        is_denied = any(sentence.has("negation", within=where) for where in around)
        is_loose = scope.is_supposed(hit.start) or is_denied or sentence.has("future", "general")
        if not (is_loose or scope.evidence.mentions(hit.key)):
            yield Fault("statement", f"No result says “{' '.join(sentence.written[hit.start : hit.end])}”.")
