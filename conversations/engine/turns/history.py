"""Turns stored messages into the history that the model is given."""

from agents import core
from conversations.models import Message

NO_EARLIER_MESSAGES = core.Message("user", "(Earlier messages are not shown.)", hearsay=True)
NOTICE_WAS_LEFT = core.Message("assistant", "(A notice of this was left in the chat.)")


def for_model(rows: list[Message]) -> list[core.Message]:
    """A client may send its context every time, so only the newest is kept.

    News of a request can be stored at any moment. What came during the last turn is left out until the customer next
    writes, since providers reject a call that the model did not make in the turn that it is answering.
    """
    newest_context = next((row for row in reversed(rows) if row.role == Message.Role.CONTEXT), None)
    last_question = next((row for row in reversed(rows) if row.role == Message.Role.USER), None)
    is_in_last_turn = last_question is None
    history: list[core.Message] = []
    news: list[core.Message] = []
    for row in rows:
        if row.is_news:
            if not is_in_last_turn:
                news += _as_look_up(row)
        elif row.role != Message.Role.CONTEXT or row is newest_context:
            message = row.for_model()
            if news:
                _insert_news(history, news, message)
                news = []
            history.append(message)
            is_in_last_turn |= row is last_question
    return history


def _insert_news(history: list[core.Message], news: list[core.Message], following: core.Message) -> None:
    """Put news before the message that followed it, which may know better, without parting a result from its call."""
    place = len(history)
    if following.role == "tool":
        place = next((index for index in reversed(range(place)) if history[index].calls), place)
    opening = [] if any(earlier.role == "user" for earlier in history[:place]) else [NO_EARLIER_MESSAGES]
    closing = [NOTICE_WAS_LEFT] if following.role == "user" else []
    history[place:place] = [*opening, *news, *closing]


def _as_look_up(news: Message) -> list[core.Message]:
    call = core.Message("assistant", calls=news.tool_calls)
    return [call, core.Message("tool", news.text, call_id=news.call_id, tool=news.tool)]
