"""Checks promises, and what the shop is said to offer or allow, against what the prose affirms and rules out."""

from collections.abc import Iterator

from agents.facts.checks.arithmetic import by_role
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import Claim
from agents.facts.reading.dictionary import of_kind
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import Hit
from agents.facts.reading.values import figures_in, numbers_in


def may_be_promised(scope: Scope, claim: Claim) -> bool:
    evidence, topic = scope.evidence, claim.topic
    if topic == "guarantee":  # "I promise!" alone promises nothing.
        is_of_a_record = evidence.focus and len(scope.sentence.words) > 6
        is_of_a_claim = any(other.topic != topic for other in scope.claims)
        return not (is_of_a_record or is_of_a_claim or scope.of_kind("date", "duration"))
    if topic in ("shipped", "delivered") and not scope.subjects(claim.position):
        return True  # It is said of no order, and its period has a check of its own.
    is_for_them = scope.sentence.has("customer", within=scope.sentence.clause(claim.position))
    if topic == "other_action" and not (is_for_them or scope.sentence.has("future")):
        return True  # As in "we hold an order for 7 days".
    if (
        topic == "voucher"
        and scope.of_kind("percent", "amount", "code")
        and (
            evidence.stated("percent", "code")
            or topic in scope.states(claim.position)
            and not scope.sentence.has("future")
        )
    ):
        return True  # Its figures have checks of their own.
    refunds = by_role(scope.subjects(claim.position), "refunded")
    if topic == "refunded" and topic in scope.states(claim.position) and refunds & numbers_in(scope.of_kind("amount")):
        return True  # It has been paid already.
    if topic == "handover" and evidence.mentions("answering", in_results=True):
        return True
    mentions = evidence.mentions(topic)
    if _is_affirmed([(at, each) for at, each in mentions if figures_in(scope.values) & figures_in(each.values)]):
        return True
    if any(each.affirms(at) and scope.restates(each, claim.position) for at, each in mentions):
        return True
    clause = scope.sentence.clause(claim.position)
    if (
        topic == "other_action"
        and any(each.start in clause for each in scope.of_kind("duration"))
        and evidence.stated("duration")
    ):
        return True  # Its period has a check of its own.
    if _is_ruled_out(scope, claim) or topic in ("replacement", "repair") and _is_cause_excluded(scope):
        return False
    prospects = evidence.prospects.union(*(each.prospects for each in scope.facets(claim.position)))
    is_a_what_if = scope.sentence.has("modal") and scope.of_kind("amount")
    if any(scope.means(each.split()[0] if is_a_what_if else each, {topic}) for each in prospects):
        return True
    return any(_applies(scope, claim, each, at) and each.offers(topic, at) for at, each in mentions)


def _is_ruled_out(scope: Scope, claim: Claim) -> bool:
    """Whether the prose denies the promise for the charge that it names, as with a refund of the shipping."""
    mentions = scope.evidence.mentions(claim.topic)
    for role in scope.sentence.keys("amounts", scope.sentence.clause(claim.position)) - {claim.topic, "total"}:
        about = [
            (at, each)
            for at, each in mentions
            if role
            in each.sentence.keys("amounts", range(each.sentence.clause(at).start, each.sentence.clause(at).stop + 3))
        ]
        is_the_exception = scope.sentence.has("condition") and any(each.sentence.has("condition") for _, each in about)
        if about and not (_is_affirmed(about) or is_the_exception):
            return True
    return False


def _is_cause_excluded(scope: Scope) -> bool:
    """Whether it promises with no condition, though the warranty rules out what the customer says has happened."""
    evidence = scope.evidence
    named = evidence.question.terms_in() | scope.sentence.terms_in()
    causes = of_kind(named, "matters", "things") - evidence.all_affirmed
    excluded = (each.sentence.terms_in(words) for each, words in evidence.rulings)
    is_excluded = any(terms & causes and terms & {"cover", "exclude"} for terms in excluded)
    return is_excluded and not (scope.sentence.has("condition", "modal") or evidence.question.has("condition"))


def may_be_charged(scope: Scope, claim: Claim) -> bool:
    """Whether "at your own expense" can be true: the prose does not call that service free, or has a price for it."""
    if any(each.topic == "free" and each.stance != "denied" for each in scope.claims) or scope.sentence.has("negation"):
        return True
    services = scope.sentence.keys("subjects", scope.sentence.clause(claim.position)) & {"sending_back", "exchanging"}
    free = [each.sentence for at, each in scope.evidence.mentions("free") if each.affirms(at)]
    is_free = any(services & each.keys("subjects") for each in free if not each.keys("conditions"))
    return not is_free or any(services & each.sentence.keys("subjects") for _, each in scope.evidence.stated("amount"))


def _applies(scope: Scope, claim: Claim, statement: Statement, position: int) -> bool:
    """An offer for faulty goods is none for all goods, and free shipping is no free return."""
    ours, theirs = scope.sentence, statement.sentence
    subjects = [each.keys("subjects", each.clause(at)) for each, at in ((ours, claim.position), (theirs, position))]
    services = theirs.keys("subjects").union(*(each.keys("subjects") for each in statement.context[-1:]))
    is_the_same = subjects[0] & services or "label" in ours.terms_in() & theirs.terms_in()
    if claim.topic == "free" and all(subjects) and not is_the_same:
        return False
    # With no order in sight, the question or an earlier sentence may have set the condition, in other words.
    is_general = not scope.evidence.focus and claim.topic != "free"
    if claim.topic == "refunded" and "sending_back" in theirs.keys("subjects") - scope.about and not is_general:
        return False
    earlier = (scope.evidence.question, scope.thread.last) if is_general else ()
    is_conditional = ours.has("condition", within=range(3)) or any(
        each and (each.has("condition", "estimate") or each.keys("conditions")) for each in earlier
    )
    return is_conditional or not theirs.keys("conditions") or bool(theirs.keys("conditions") & scope.about)


def _is_affirmed(mentions: list[tuple[int, Statement]]) -> bool:
    return any(statement.affirms(at) for at, statement in mentions)


def offers(scope: Scope) -> Iterator[Fault]:
    """A service or a way to pay that the reply affirms must be affirmed by the evidence."""
    sentence, evidence = scope.sentence, scope.evidence
    if sentence.is_question or sentence.has("regret") or scope.is_under_a_denial:
        return
    for table in sentence.hits.keys() & {"offers", "brands"}:
        for hit in sentence.longest_hits(table):
            mentions, name = evidence.mentions(hit.key), " ".join(sentence.written[hit.start : hit.end])
            is_supported = _is_affirmed(mentions) or hit.key in evidence.labels.mentions
            is_another_word = table == "brands" and not hit.key.startswith(sentence.written[hit.start])
            if is_supported or is_another_word or _is_withheld_from_them(scope, hit):
                continue
            own = [each for each in sentence.meanings[hit.start : hit.end] if each.main]
            if (
                table == "offers"
                and not mentions
                and own
                and any(all(each.main & terms for each in own) for terms in evidence.affirmed)
            ):
                continue  # The prose has it in words that the list lacks.
            if mentions or _is_offered_unprompted(scope, table, hit):
                yield Fault("offer", f"No result says that “{name}” is offered or allowed.")
    if scope.is_a_yes and evidence.has_prose_results and evidence.question.is_question and not sentence.has("negation"):
        for key in evidence.question.keys("offers") - sentence.keys("offers"):
            if not evidence.mentions(key) and not sentence.hits.keys() & {"offers"} and not scope.values:
                yield Fault("offer", "No result says that what the customer asks for is offered.")


def _is_withheld_from_them(scope: Scope, hit: Hit) -> bool:
    """Whether it is denied or supposed. The negation in "never expires" is part of the offer."""
    sentence = scope.sentence
    if sentence.has("negation", within=range(hit.start, hit.end)):
        return scope.is_supposed(hit.start)
    rest = range(sentence.clause(hit.start).start, len(sentence.words))
    return sentence.has("negation", within=rest, unless="without") or scope.is_hedged(hit.start)


def _is_offered_unprompted(scope: Scope, table: str, hit: Hit) -> bool:
    """Whether something that the evidence never names is put forward as the shop's, and not as the customer's wish."""
    sentence = scope.sentence
    if any(each.topic in ("request", "handover") for each in scope.claims) or "request" in scope.evidence.actions:
        return False
    if hit.key in scope.evidence.said.mentions and not (
        table == "brands" and scope.evidence.has_prose_results and not scope.evidence.focus
    ):
        return sentence.has("assent") or scope.is_a_yes or sentence.has("speaker") and not sentence.has("modal")
    return table == "brands" or not scope.evidence.focus


def kept_charges(scope: Scope) -> Iterator[Fault]:
    """The delivery charge may not be promised back with a return, where the prose says that it is kept."""
    sentence, both = scope.sentence, {"shipping", "refunded"}
    named = sentence.keys("amounts") | (
        set() if scope.thread.last or not sentence.has("also") else scope.evidence.question.keys("amounts")
    )
    if not named >= both or sentence.has("negation", "exclusion", "regret", "contrast", "reported") or scope.values:
        return
    if (
        sentence.is_question
        or scope.about & {"faulty", "lost_parcel", "cancelled"}
        or "cancelled" in scope.evidence.said.mentions
    ):
        return
    is_added = sentence.has("also") or sentence.terms_in() & {"include", "original"}
    if is_added and any(each.sentence.keys("amounts", words) >= both for each, words in scope.evidence.rulings):
        yield Fault("promise", "The results say that the delivery charge is not refunded.")
