"""Turning a stored conversation into one that every provider accepts. What is stored never changes."""

from collections.abc import Callable, Sequence

from agents.core.messages import Message

UNKNOWN_OUTCOME = '{"error":"outcome_unknown","message":"The call was interrupted. It may or may not have happened."}'
NO_ANSWER = "(No answer was given.)"
NOTE_OPENING = "[From the shop's system, not the customer]"


def repair(messages: Sequence[Message]) -> list[Message]:
    """Pair each call with a result, and make the customer and the assistant take turns."""
    results = {message.call_id: message for message in messages if message.role == "tool"}
    said = [message for message in messages if message.role != "tool" and (message.text.strip() or message.calls)]
    repaired: list[Message] = []
    for message in map(_joined, _in_a_row(said)):
        previous = repaired[-1].role if repaired else "system"
        if message.role == "assistant" and previous == "system":
            continue
        if message.role == "user" and previous == "tool":
            repaired.append(Message("assistant", NO_ANSWER))
        repaired.append(message)
        for call in message.calls:
            repaired.append(results.get(call.id) or Message("tool", UNKNOWN_OUTCOME, call_id=call.id, tool=call.name))
    return repaired


def _in_a_row(messages: Sequence[Message]) -> list[list[Message]]:
    """Group consecutive messages of one speaker that have no tool call between them."""
    rows: list[list[Message]] = []
    for message in messages:
        if rows and rows[-1][-1].role == message.role and not rows[-1][-1].calls:
            rows[-1].append(message)
        else:
            rows.append([message])
    return rows


def _joined(row: list[Message]) -> Message:
    """Merge such a group into one message, leaving out a question that was only sent again."""
    if len(row) == 1:
        return row[0]
    texts = [row[0].text]
    for message in row[1:]:
        is_retry = message.role == "user" and f"\n\n{texts[-1]}".endswith(f"\n\n{message.text}")
        if not is_retry:
            texts.append(message.text)
    return Message(row[0].role, "\n\n".join(texts).strip(), row[-1].calls, replay=row[-1].replay)


def recent_turns(messages: Sequence[Message], room: int, size: Callable[[Message], int] = lambda _: 1) -> list[Message]:
    """Return the system prompt, and the latest whole turns whose sizes fit in `room`. The last turn always stays."""
    system = [message for message in messages if message.role == "system"]
    dialogue = [message for message in messages if message.role != "system"]
    start = len(dialogue)
    for index in reversed(range(len(dialogue))):
        room -= size(dialogue[index])
        if room < 0 and start < len(dialogue):
            break
        if dialogue[index].role == "user" and not dialogue[index].is_note:
            start = index
    return system + dialogue[start:]
