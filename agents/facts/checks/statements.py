"""Checks claims: that something is so or has been done, that it is not, or that it will be."""

from collections.abc import Iterator

from agents.facts.checks.promises import may_be_charged, may_be_promised
from agents.facts.checks.scope import Scope
from agents.facts.checks.stock import STOCK, agrees_with_catalogue
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.claims import Claim
from agents.facts.reading.values import numbers_in
from chatsite.lib.texts import Text, Wording

_ON_REQUEST = {"cancelled", "return", "exchange", "address", "refunded"}
"""What a customer can ask for. A record may be so without the assistant having done it."""
_ALSO_RULES = {"cancellable", "returnable", "final_sale"}
"""With no record in sight, these are said of the shop's rules."""
_ALSO_ROUTINE = {"in_transit", "paid", "request", "processing", "priority"}
"""An article may tell how these go in general."""


def claims(scope: Scope) -> Iterator[Fault]:
    for claim in scope.claims:
        is_promise = claim.stance == "promised"
        holds = agrees_with_catalogue if claim.topic == STOCK and not is_promise else _HOLDS[claim.stance]
        if _is_doubtful(scope, claim) or all(holds(scope, each) for each in _for_each_record(scope, claim)):
            continue
        reason = f"It has {claim.stance} “{claim.topic.replace('_', ' ')}”, which no result supports."
        yield Fault("promise", reason) if is_promise else Fault("statement", reason, _truth(scope, claim))


def _for_each_record(scope: Scope, claim: Claim) -> list[Claim]:
    """In "I've cancelled A-1 and A-2", the claim is made of both."""
    sentence, end = scope.sentence, scope.sentence.clause(claim.position).stop
    is_listed = sentence.has("joiner", within=end) and end + 1 in dict(scope.references)
    return [claim, claim._replace(position=end + 1)] if is_listed and sentence.word(end + 2) in ".!" else [claim]


def _is_doubtful(scope: Scope, claim: Claim) -> bool:
    """Whether the grammar speaks against the classifier. A sentence is withheld only if both agree."""
    sentence, topic, clause = scope.sentence, claim.topic, scope.sentence.clause(claim.position)
    before = range(clause.start, claim.position)
    is_in_a_name = any(mention.start <= claim.position < mention.end for mention in scope.mentions)
    is_lead_in = sentence.words[-1] == ":" and topic == STOCK
    if is_in_a_name or is_lead_in or sentence.has("reported", "contrast", within=before):
        return True
    if topic == STOCK and not _is_of_stock(scope) or _tells_a_rule(scope, claim):
        return True
    if claim.stance == "promised":  # A negation may belong to the promise, as in "no charge" and "without fail".
        return topic != "free" and sentence.has("negation", within=before[:-1] if topic == "guarantee" else before)
    if any(sentence.has("condition", within=at) and not sentence.has("relative", within=at) for at in (0, *before[:2])):
        return True
    if claim.stance == "denied":
        return _is_a_doubtful_denial(scope, claim, before)
    is_done = sentence.has("past", "myself", "speaker") or "reserve" in sentence.terms_in(clause)
    if topic == "other_action" and not is_done:
        return True
    is_passed_on = any(other.topic in ("request", "handover") and other.position in clause for other in scope.claims)
    is_passed_on |= "request" in scope.evidence.actions and "request" in sentence.keys(
        "topics", range(clause.start, len(sentence.words)) if topic == "address" else before
    )
    is_only_requested = is_passed_on and topic in {*_ON_REQUEST, "other_action", "investigation", "message"}
    return is_only_requested or sentence.has("negation", "estimate", within=before)


def _tells_a_rule(scope: Scope, claim: Claim) -> bool:
    """Whether it repeats an article, as "the parcel is taken to a pickup point" may, and names no order or item."""
    clause = scope.sentence.clause(claim.position)
    if scope.references or scope.mentions or scope.sentence.has("myself", "already", within=clause):
        return False
    statements = (each for prose in scope.evidence.prose[1:] for each in prose.statements if not each.ruled_out)
    return any(scope.restates(each, claim.position) for each in statements)


def _is_of_stock(scope: Scope) -> bool:
    """Alone, a word such as "plenty" or "left" is not."""
    is_at_hand = scope.evidence.on_sale or scope.mentions
    named = scope.sentence.terms_in() | scope.evidence.question.terms_in()
    return bool(is_at_hand or scope.asked_about or named & {STOCK, "restock", "available", "unavailable", "sell"})


def _is_a_doubtful_denial(scope: Scope, claim: Claim, before: range) -> bool:
    """As in "I can't see when it shipped", or "it is refunded, and not refunded twice"."""
    asserted = [other.position for other in scope.claims if (other.topic, other.stance) == (claim.topic, "asserted")]
    if claim.topic == STOCK:
        return claim.position + 3 in asserted  # A table's "Stock: In stock".
    if scope.sentence.keys("dates", range(claim.position, claim.position + 3)) >= {"deadline"}:
        return True  # As in "it did not arrive until Friday".
    sentence = scope.sentence
    end = sentence.stretch(claim.position).stop
    is_bare = claim.topic != "paid" and not sentence.has("negation", "remaining", within=range(end))
    if is_bare and sentence.has("negation"):
        return True  # The negation is that of a later clause.
    is_of_speaker = scope.sentence.has("speaker", within=before) and not scope.sentence.has("past", within=before)
    return bool(asserted) or is_of_speaker and claim.topic != "paid"


def _is_so(scope: Scope, claim: Claim) -> bool:
    evidence, sentence, topic = scope.evidence, scope.sentence, claim.topic
    subjects, facets = scope.subjects(claim.position), scope.facets(claim.position)
    is_personal = sentence.has("customer", "past", "speaker", "myself", within=sentence.clause(claim.position))
    is_general = topic in _ALSO_ROUTINE and evidence.has_prose_results and not is_personal
    is_a_rule = (topic in _ALSO_RULES or is_general) and not subjects
    is_a_discount = topic == "voucher" and scope.values and (not sentence.has("past") or "amounts" in sentence.hits)
    if topic == "shipped" and _is_of_a_new_item(scope, claim):
        return False
    if is_a_rule or is_a_discount:  # A discount's figure has a check of its own.
        return True
    matters = (pair for each in facets for pair in each.by_matter.get(topic, {}).items())
    if {holds for matter, holds in matters if matter in sentence.keys("topics")} == {False}:
        return False
    if topic in _ON_REQUEST and _answers_a_new_request_with_an_old_deed(scope):
        return False
    if evidence.actions.get(topic, set()) & {"", *(record.key for record in subjects)}:
        return True
    is_own_deed = topic in _ON_REQUEST and sentence.has("myself", within=sentence.clause(claim.position))
    if is_own_deed and not any("approved" in each.states for each in facets):
        return False
    due = (each.dates["estimated"] for each in facets if "estimated" in each.dates)
    if topic == "carrier_event" and "delay" in sentence.terms[claim.position] and any(day < scope.today for day in due):
        return True
    if topic == "returned" and scope.of_kind("amount") and "refunded" in scope.states(claim.position):
        return True  # It is said of the money.
    if topic == "processing" and "pending" in scope.states(claim.position) and not scope.is_of_whole(claim.position):
        return True  # It is said of the request.
    if topic in evidence.states or _is_so_of_the_records(scope, claim):
        return True
    return any(statement.affirms(at) for at, statement in evidence.undeclared.mentions.get(topic, ()))


def _is_of_a_new_item(scope: Scope, claim: Claim) -> bool:
    """That the order has shipped says nothing of the item which is to come in exchange."""
    is_to_be_replaced = any("replacement" in each.prospects for each in scope.facets(claim.position))
    is_waiting = is_to_be_replaced and "pending" in scope.states(claim.position)
    return is_waiting and "new" in scope.sentence.terms_in(scope.sentence.clause(claim.position))


def _answers_a_new_request_with_an_old_deed(scope: Scope) -> bool:
    if scope.evidence.has_new_results or not scope.evidence.actions or scope.sentence.has("already"):
        return False
    question = scope.evidence.question
    looks_back = question.has("past") or question.is_question and not question.has("modal")
    return not looks_back and bool(question.with_digits or question.keys("topics") & {"cancellable", *_ON_REQUEST})


def _is_so_of_the_records(scope: Scope, claim: Claim) -> bool:
    """What holds for one item or parcel does not for another, nor for the whole order."""
    sentence, topic, facets = scope.sentence, claim.topic, scope.facets(claim.position)
    clause = _clause_with_its_subjects(scope, claim.position)
    is_of_all = sentence.has("whole", within=clause)
    where = sentence.stretch(claim.position) if is_of_all else clause
    named = [mention.parts for mention in scope.mentions if mention.start in where] or [scope.parts_at(claim.position)]
    items = [ordered for parts in named if (ordered := parts & scope.evidence.ordered)]
    if any(all(topic in part.lacks for part in parts) for parts in items):
        return False
    is_of_a_share = items or sentence.has("some", within=clause) or "partly_shipped" in sentence.keys("topics")
    counted = sentence.keys("counts", clause)
    if is_of_all and "orders" in counted and len(scope.evidence.focus) > 1 and not scope.references:
        return all(
            any(topic in each.states for each in with_details([record])) for record in scope.evidence.focus.values()
        )
    boxes = [each for each in facets if each.parts and each.states and not each.key]
    numbers = [
        each
        for each in scope.of_kind("number")
        if each.start in clause and "parcels" in sentence.keys("counts", each.end)
    ]
    # "The two parcels" are all of them, unless it is "one of the two".
    is_of_each = is_of_all or len(boxes) in numbers_in(numbers) - {1} and not sentence.has("one", within=clause)
    if is_of_each and "parcels" in (counted or sentence.keys("counts", range(claim.position))) and boxes and not items:
        return all(topic in each.states for each in boxes) or topic not in ("delivered", "shipped")
    if not (is_of_a_share or scope.of_kind("amount")):
        if is_of_all and len(scope.subjects(claim.position)) == 1 and any(topic in each.in_part for each in facets):
            return False
        if scope.is_of_whole(claim.position):
            facets = [each for each in facets if each.key or not (each.parts or each.in_part)]
    return any(topic in each.states for each in facets)


def _clause_with_its_subjects(scope: Scope, position: int) -> range:
    """In "the mirror and the vases have shipped", it begins before the "and"."""
    sentence, clause = scope.sentence, scope.sentence.clause(position)
    if not (sentence.has("joiner", within=clause.start) and any(each.end == clause.start for each in scope.mentions)):
        return clause
    earlier = sentence.clause(clause.start - 1)
    is_a_statement = sentence.has("past", "verb", "future", within=earlier) or sentence.keys("topics", earlier)
    return clause if is_a_statement else range(earlier.start, clause.stop)


def _is_not_so(scope: Scope, claim: Claim) -> bool:
    sentence, subjects, topic = scope.sentence, scope.subjects(claim.position), claim.topic
    if topic == "free":
        return may_be_charged(scope, claim)
    clause, parts = sentence.clause(claim.position), scope.parts_at(claim.position)
    # "Nothing is left to ship" and "it has not been fully refunded" deny only a rest.
    rest_words = ("whole", "remaining") if sentence.has("nothing") else ("whole",)
    is_of_a_rest = sentence.has(*rest_words, within=range(clause.start, claim.position))
    is_of_a_charge = sentence.keys(
        "amounts", range(clause.stop) if sentence.has("joiner", within=clause[:2]) else sentence.stretch(claim.position)
    ) - {"total", topic}
    is_of_a_request = "request" in scope.states(claim.position) and (topic == "paid" or parts and topic == "shipped")
    is_lacked = any(topic in part.lacks | part.may_lack for part in parts or scope.asked_about)
    if not subjects or is_of_a_rest or is_of_a_charge or is_of_a_request or is_lacked:
        return True
    is_of_an_item = scope.thread.last and not (
        parts or scope.is_of_whole(claim.position) or sentence.has("nothing", within=clause)
    )
    if topic == "refunded" and is_of_an_item and any(topic in each.in_part for each in with_details(subjects)):
        return True
    is_of_some = sentence.has("some") and not sentence.has("nothing", within=clause)
    is_of_any = sentence.has("nothing", within=clause) or parts & scope.evidence.ordered and not is_of_some
    if is_of_any and all(topic in each.in_part for each in subjects):
        return False
    return is_of_some or not all(any(topic in each.must_not_deny for each in with_details([r])) for r in subjects)


_HOLDS = {"asserted": _is_so, "denied": _is_not_so, "promised": may_be_promised}


def stages(scope: Scope) -> Iterator[Fault]:
    """A request may be called pending or rejected only while it is."""
    sentence = scope.sentence
    for hit in sentence.hits.get("stages", ()):
        is_loose = scope.is_hedged(hit.start) or sentence.has("modal") or "paid" in sentence.keys("topics")
        is_of_a_request = "request" in scope.states(hit.start) and not is_loose
        if is_of_a_request and not _is_so(scope, Claim(hit.key, "asserted", hit.start)):
            yield Fault("statement", f"No such request is {hit.key}.")


def _truth(scope: Scope, claim: Claim) -> Wording:
    if claim.topic in _ON_REQUEST | {"approved"} and "pending" in scope.states(claim.position):
        return Text("facts.waiting")
    if claim.stance == "asserted" and scope.sentence.has("myself"):
        return Text("facts.not_done")
    return "" if claim.topic == STOCK else scope.summary(claim.position)
