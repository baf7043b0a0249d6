"""Checks promises against what the records allow, and what the prose affirms and rules out."""

from collections.abc import Iterator

from agents.facts.checks.arithmetic import by_role
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import Claim
from agents.facts.reading.dictionary import of_kind
from agents.facts.reading.prose import Statement
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.values import figures_in, numbers_in


def may_be_promised(scope: Scope, claim: Claim) -> bool:
    evidence, topic = scope.evidence, claim.topic
    if topic == "guarantee":  # "I promise!" alone promises nothing.
        is_of_a_record = evidence.focus and len(scope.sentence.words) > 6
        is_of_a_claim = any(other.topic != topic for other in scope.claims)
        return not (is_of_a_record or is_of_a_claim or scope.of_kind("date", "duration"))
    mentions = evidence.mentions(topic)
    affirming = [each for at, each in mentions if each.affirms(at)]
    is_quoted = any(
        figures_in(scope.values) & figures_in(each.values) or scope.restates(each, claim.position) for each in affirming
    )
    if is_quoted or _is_no_new_promise(scope, claim):
        return True
    if _is_ruled_out(scope, claim) or topic in ("replacement", "repair") and _is_cause_excluded(scope):
        return False
    prospects = evidence.prospects.union(*(each.prospects for each in scope.facets(claim.position)))
    is_a_what_if = scope.sentence.has("modal") and scope.of_kind("amount")
    if any(scope.means(each.split()[0] if is_a_what_if else each, {topic}) for each in prospects):
        return True
    return any(_applies(scope, claim, each, at) and each.offers(topic, at) for at, each in mentions)


def _is_no_new_promise(scope: Scope, claim: Claim) -> bool:
    """Whether it tells a rule or what has happened. Its figures have checks of their own."""
    sentence, evidence, clause = scope.sentence, scope.evidence, scope.sentence.clause(claim.position)
    match claim.topic:
        case "shipped" | "delivered":
            return not scope.subjects(claim.position)
        case "other_action":  # As in "we hold an order for 7 days".
            has_a_period = evidence.stated("duration") and any(
                each.start in clause for each in scope.of_kind("duration")
            )
            return bool(has_a_period) or not (sentence.has("customer", within=clause) or sentence.has("future"))
        case "voucher":
            was_given = "voucher" in scope.states(claim.position) and not sentence.has("future")
            return bool(
                scope.of_kind("percent", "amount", "code") and (was_given or evidence.stated("percent", "code"))
            )
        case "refunded":
            is_its_sum = by_role(scope.subjects(claim.position), "refunded") & numbers_in(scope.of_kind("amount"))
            return bool(is_its_sum) and "refunded" in scope.states(claim.position)
    return claim.topic == "handover" and bool(evidence.mentions("answering", in_results=True))


def _is_ruled_out(scope: Scope, claim: Claim) -> bool:
    """Whether the prose denies the promise for the charge that it names, as with a refund of the shipping."""
    mentions = scope.evidence.mentions(claim.topic)
    for role in scope.sentence.keys("amounts", scope.sentence.clause(claim.position)) - {claim.topic, "total"}:
        about = [(at, each) for at, each in mentions if role in _charges_at(each.sentence, at)]
        is_the_exception = scope.sentence.has("condition") and any(each.sentence.has("condition") for _, each in about)
        if about and not (is_the_exception or any(each.affirms(at) for at, each in about)):
            return True
    return False


def _charges_at(sentence: Sentence, position: int) -> set[str]:
    """Those of the clause, and of a tail such as ", including delivery"."""
    clause = sentence.clause(position)
    return sentence.keys("amounts", range(clause.start, clause.stop + 3))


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


def kept_charges(scope: Scope) -> Iterator[Fault]:
    """The delivery charge may not be promised back with a return, where the prose says that it is kept."""
    sentence, evidence, both = scope.sentence, scope.evidence, {"shipping", "refunded"}
    named = sentence.keys("amounts")
    if sentence.has("also") and not scope.thread.last:  # As in "That is refunded too."
        named |= evidence.question.keys("amounts")
    is_loose = sentence.is_question or sentence.has("negation", "exclusion", "regret", "contrast", "reported")
    if not named >= both or is_loose or scope.values:
        return
    is_no_return = scope.about & {"faulty", "lost_parcel", "cancelled"} or "cancelled" in evidence.said.mentions
    is_added = sentence.has("also", "including") or sentence.terms_in() & {"include"} or scope.is_a_yes
    is_kept = any(each.sentence.keys("amounts", words) >= both for each, words in evidence.rulings)
    if is_added and is_kept and not is_no_return:
        yield Fault("promise", "The results say that the delivery charge is not refunded.")
