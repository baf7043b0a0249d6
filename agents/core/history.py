"""Turning a stored conversation into one that every provider accepts. What is stored never changes."""

from collections.abc import Callable, Sequence

from agents.core.messages import Message

UNKNOWN_OUTCOME = '{"error":"outcome_unknown","message":"The call was interrupted. It may or may not have happened."}'
NO_ANSWER = "(No answer was given.)"


def repair(messages: Sequence[Message]) -> list[Message]:
    """Pair each call with a result, and make the customer and the assistant take turns."""
    results = {message.call_id: message for message in messages if message.role == "tool"}
    repaired: list[Message] = []
    for message in messages:
        previous = repaired[-1].role if repaired else "system"
        if message.role == "tool" or not (message.text.strip() or message.calls):
            continue
        if message.role == "assistant" and previous == "system":
            continue
        if message.role == "user" and previous == "tool":
            repaired.append(Message("assistant", NO_ANSWER))
        if message.role == previous and repaired:
            earlier = repaired.pop().text
            repeated = message.role == "user" and f"\n\n{earlier}".endswith(f"\n\n{message.text}")  # A retry.
            text = earlier if repeated else f"{earlier}\n\n{message.text}".strip()
            message = Message(message.role, text, message.calls, replay=message.replay)
        repaired.append(message)
        for call in message.calls:
            repaired.append(results.get(call.id) or Message("tool", UNKNOWN_OUTCOME, call_id=call.id, tool=call.name))
    return repaired


def recent_turns(messages: Sequence[Message], room: int, size: Callable[[Message], int] = lambda _: 1) -> list[Message]:
    """The system prompt, and the latest whole turns whose sizes add up to `room`. The last turn always stays."""
    system = [message for message in messages if message.role == "system"]
    dialogue = [message for message in messages if message.role != "system"]
    start = len(dialogue)
    for index in reversed(range(len(dialogue))):
        room -= size(dialogue[index])
        if room < 0 and start < len(dialogue):
            break
        if dialogue[index].role == "user":
            start = index
    return system + dialogue[start:]
