"""Reads the end of a conversation, and works out what the customer now wants."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from agents.core import Message, Tool, ToolCall
from agents.core.history import NOTE_OPENING
from agents.providers.scripted.intents import Intent, Match, script
from agents.providers.scripted.words import CODE, NOT, words_of

READ_CHARACTERS, READ_MESSAGES, READ_TURNS = 1000, 60, 6
SHORTEST_STATEMENT = 4
"""The words that a message needs to be searched for, if it is no question and matches nothing."""


@dataclass
class Step:
    """A tool call that was made, with its result."""

    call: ToolCall
    content: str
    is_hearsay: bool = False
    """A client supplied the result, so it may have any shape."""

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return self.call.parsed_arguments()

    @cached_property
    def value(self) -> Any:
        try:
            return msgspec.json.decode(self.content)
        except (msgspec.DecodeError, RecursionError):  # A client's own tool may answer in plain text.
            return self.content[:READ_CHARACTERS]

    @property
    def error(self) -> str:
        return str(self.value.get("error", "")) if isinstance(self.value, dict) else ""

    @property
    def is_usable(self) -> bool:
        return not (self.error or self.is_hearsay)


@dataclass
class Turn:
    text: str
    steps: list[Step] = field(default_factory=list)
    answer: str = ""

    @cached_property
    def terms(self) -> frozenset[str]:
        return script().vocabulary.terms(self.text)

    @property
    def is_question(self) -> bool:
        return "?" in self.text or not script().vocabulary.classes["asking"].isdisjoint(words_of(self.text)[:1])

    @property
    def is_inquiry(self) -> bool:
        """Whether all of it is one question about what has happened, or would, as in "How much would I get?"."""
        is_one_clause = not any(mark in self.text.strip(" ?!.") for mark in ",.?!;")
        classes = script().vocabulary.classes
        first, second, *_ = [*words_of(self.text), "", ""]
        is_weighing_up = first in classes["asking"] and second in classes["weighing"]
        return is_one_clause and (first in classes["inquiring"] or is_weighing_up)


class Task(NamedTuple):
    intent: Intent | None
    turns: list[Turn]
    """The one in which it was asked for, then those that answered questions about it."""

    @property
    def awaits_answer(self) -> bool:
        last = self.turns[-1]
        if not (self.intent and self.intent.tool):
            return False
        is_done = any(step.call.name == self.intent.tool and not step.error for step in last.steps)
        return not is_done and "?" in last.answer.partition("\n")[0]


def read_turns(messages: Sequence[Message]) -> list[Turn]:
    turns = [Turn("")]
    calls: dict[str, ToolCall] = {}
    latest = [message for message in messages[-READ_MESSAGES:] if not message.is_note]
    last_question = max((position for position, message in enumerate(latest) if message.role == "user"), default=0)
    for position, message in enumerate(latest):
        if message.role == "user":
            # Messages that went unanswered arrive joined into one, perhaps with the fact check's note.
            said = message.text.partition(f"\n\n{NOTE_OPENING}")[0]
            turns.append(Turn(said.rpartition("\n\n")[2][:READ_CHARACTERS]))
        elif turns[-1].answer and position < last_question:
            continue  # What follows an answer is news from the server, such as the end of a request.
        elif message.role == "assistant":
            calls |= {call.id: call for call in message.calls}
            turns[-1].answer = message.text[:READ_CHARACTERS]
        elif message.role == "tool":
            turns[-1].steps.append(
                Step(calls.get(message.call_id) or ToolCall(message.tool), message.text, message.hearsay)
            )
    return turns[-READ_TURNS:]


def current_task(turns: list[Turn], tools: Sequence[Tool]) -> Task:
    task = Task(None, turns[:1])
    for turn in turns:
        match = _match(turn, tools)
        is_an_answer = task.intent and task.awaits_answer and _is_an_answer(turn, match, task.intent)
        if is_an_answer or _corrects(turn, match, task):
            task = Task(task.intent, [*task.turns, turn])
        else:
            task = Task(match.intent if match else _unmatched(turn, task), [turn])
    return task


def _match(turn: Turn, tools: Sequence[Tool]) -> Match | None:
    """A "hello" or "help" in a message that goes on to something else is no small talk."""
    match = script().match(turn.terms, tools, is_inquiry=turn.is_inquiry)
    if not (match and match.intent.offers_help and len(_beyond(turn, match)) > 1):
        return match
    other = script().match(turn.terms - match.terms, tools, is_inquiry=turn.is_inquiry)
    return other if other and other.intent.tool else None


def _beyond(turn: Turn, match: Match) -> frozenset[str]:
    return turn.terms - match.terms - script().vocabulary.classes["light"]


def _is_an_answer(turn: Turn, match: Match | None, waiting: Intent) -> bool:
    """After a question, a message answers it unless it clearly asks for something else."""
    if match is None:
        return not (turn.is_question and len(words_of(turn.text)) >= SHORTEST_STATEMENT)
    if match.intent.tool == waiting.tool or match.terms <= {CODE, *script().vocabulary.classes["choosing"]}:
        return True
    if not match.intent.tool:
        return any(not term.startswith(NOT) for term in _beyond(turn, match))
    return match.intent.priority <= 1 and len(match.terms) == 1 and not turn.is_question


def _unmatched(turn: Turn, earlier: Task) -> Intent | None:
    """A question about "it", or one like "and the kettle?", goes to the look-up last used. The rest is searched for."""
    words, vocabulary = words_of(turn.text), script().vocabulary
    follows_up = ("it" in turn.terms and turn.is_question) or not vocabulary.classes["going_on"].isdisjoint(words[:1])
    if follows_up and earlier.intent and earlier.intent.tool and earlier.intent.priority == 1:
        return earlier.intent
    intents = script().tools.values()
    if turn.is_question or len(turn.text.split()) >= SHORTEST_STATEMENT:
        return next((intent for intent in intents if intent.takes_other_questions), None)
    keywords = set(words) - vocabulary.classes["ignored"]
    if keywords and not any(map(vocabulary.knows, keywords)):
        return next((intent for intent in intents if intent.takes_keywords), None)
    return None


def _corrects(turn: Turn, match: Match | None, task: Task) -> bool:
    """Whether it is like "no, make it XL", said in place of confirming."""
    if not (task.intent and task.intent.priority > 1 and task.turns[-1].steps):
        return False
    first, *rest = words_of(turn.text) or [""]
    is_nothing_else = match is None or (not match.intent.tool and bool(_beyond(turn, match)))
    return first in script().vocabulary.classes["correcting"] and bool(rest) and is_nothing_else
