"""Checks of what is said in words: that something is in a state, or that the assistant has done something."""

from collections.abc import Iterator

from agents.facts.evidence import ANY_ACTION, CompletedAction
from agents.facts.reading import Reading
from agents.facts.records import Fault, Record, with_details
from agents.facts.wording import Phrase
from chatsite.lib.offload import checkpoint


def claims(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each state or action that the sentence asserts and the evidence does not support."""
    sentence = reading.sentence
    for word in sentence.words:
        start, end = word.span()
        for phrase in reading.wording.phrases_at(word[0]):
            checkpoint()
            rest = phrase.after.match(sentence.text, end) if phrase.after else None
            if phrase.after and not rest or (beginning := phrase.beginning(sentence.text, start)) is None:
                continue
            last = rest.end() if rest else end
            check = _state if phrase.kind == "state" else _action
            if (fault := check(reading, phrase, beginning, start, last)) and _is_asserted(
                reading, beginning, start, last
            ):
                yield fault


def _is_asserted(reading: Reading, beginning: int, start: int, end: int) -> bool:
    """Whether the phrase is stated as a fact, and not hedged, supposed, quoted or given as a general rule."""
    sentence = reading.sentence
    if sentence.precedes("hedge", beginning) or sentence.precedes("modal", start):
        return False
    if sentence.is_supposed(start) or sentence.is_quoted(start, end):
        return False
    if sentence.precedes("generic", start) or sentence.follows("generic_after", end):
        return False
    # "If you cancel, the money is refunded" states a rule.
    is_rule = reading.wording.says("rule", sentence.text) and sentence.precedes("timeless", start)
    return not (is_rule or reading.wording.says("not_reached", sentence.text[:start]))


def _state(reading: Reading, phrase: Phrase, beginning: int, start: int, end: int) -> Fault | None:
    sentence, state = reading.sentence, phrase.meaning
    subjects = reading.subjects(start)
    truth = ", ".join(f"{record.key} is {min(record.current, key=len)}" for record in subjects if record.current)
    says_no_itself = beginning < start and sentence.follows("negation", beginning)
    if sentence.is_denied(beginning if says_no_itself else start, end):
        is_flat = sentence.precedes("flat_denial", start) and not sentence.follows("qualifier", end)
        if is_flat and subjects and all(_is_undeniable(reading, state, record) for record in subjects):
            if not reading.wording.says("not_the_record", sentence.before(start)):
                return Fault("state", f"It denies {state}, but {truth}.")
        return None
    if any(state in part.lacks for record in subjects for part in record.parts):
        named = {part for mention in reading.mentions_near(start) for part in mention.parts}
        if named and all(state in part.lacks for part in named):
            return Fault("state", f"It says {state} of {min(part.name for part in named)}, which was not.")
    is_current = reading.wording.says("current", sentence.text[max(0, start - 40) : start])
    loose_states = reading.evidence.loose_states
    is_definite = sentence.precedes("definite", start) and (bool(loose_states) or sentence.precedes("finite", start))
    if not (subjects or is_definite or is_current or start == 0 and sentence.follows("verdict_after", end)):
        return None
    is_of_the_whole = sentence.precedes("the_whole", start) and not sentence.follows("a_share", end)
    meant = subjects if is_of_the_whole or sentence.follows("the_whole_after", end) else with_details(subjects)
    if any(state in (record.current if is_current else record.states) for record in meant):
        return None
    if state in loose_states and not reading.references:
        return None
    if sentence.precedes("past", start) and any(f"was {state}" in record.states for record in meant):
        return None
    # A tool that declares no facts may still have said so.
    if not any(record.key for record in subjects) and reading.evidence.has_plain_word(sentence.text[start:end]):
        return None
    return Fault("state", f"It says {state}, but {truth or 'no tool result shows that'}.")


def _is_undeniable(reading: Reading, state: str, record: Record) -> bool:
    if not any(state in each.must_not_deny for each in with_details([record])):
        return False
    return not any(state in part.lacks | part.may_lack for part in reading.mentioned or reading.asked_about)


def _action(reading: Reading, phrase: Phrase, beginning: int, start: int, end: int) -> Fault | None:
    matching = [done for done in reading.evidence.completed_actions if _may_mean(reading, phrase, done)]
    keys = {key for done in matching for key in done.keys}
    if matching and (not all(done.keys for done in matching) or _is_about(reading, start, keys)):
        return None
    if reading.sentence.is_denied(start, end) or reading.wording.says("negation", reading.sentence.text[start:end]):
        return None
    return Fault("action", f"It claims an action ({phrase.meaning}) that no tool has carried out.")


def _may_mean(reading: Reading, phrase: Phrase, done: CompletedAction) -> bool:
    """Whether the phrase can refer to this action.

    One from an earlier turn may be recalled, but does not answer a new request.
    """
    says, text, asks = reading.wording.says, reading.sentence.text, reading.evidence.question_says
    if done.turn < reading.evidence.turn and not says("earlier", text):
        if asks("new_request") or not asks("looks_back"):
            return False
    if done.action == "request":
        return phrase.meaning in ("transfer", "anything") and says("request", text)
    return done.action in (phrase.meaning, ANY_ACTION) or phrase.meaning == "anything"


def _is_about(reading: Reading, position: int, keys: set[str]) -> bool:
    if listed := reading.listed_after(position):
        return all(record.key in keys for record in listed)
    subjects = reading.subjects(position)
    return not subjects or any(record.key in keys for record in subjects)
