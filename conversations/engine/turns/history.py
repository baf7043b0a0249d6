"""Turns stored messages into the history that the model is given."""

from agents import core
from conversations.models import Message

NO_EARLIER_MESSAGES = core.Message("user", "(Earlier messages are not shown.)", hearsay=True)
NOTICE_WAS_LEFT = core.Message("assistant", "(A notice of this was left in the chat.)")


def for_model(rows: list[Message]) -> list[core.Message]:
    """A client may send its context every time, so only the newest is kept.

    News of a request can be stored at any moment, even while a call waits for its result. It is held back until the
    customer next writes, where it splits no turn.
    """
    newest_context = next((row for row in reversed(rows) if row.role == Message.Role.CONTEXT), None)
    history: list[core.Message] = []
    news: list[core.Message] = []
    for row in rows:
        if row.role == Message.Role.TOOL and row.calls:
            news += _as_look_up(row)
        elif row.role != Message.Role.CONTEXT or row is newest_context:
            message = row.for_model()
            if news and message.role == "user":
                opening = [] if any(earlier.role == "user" for earlier in history) else [NO_EARLIER_MESSAGES]
                history += [*opening, *news, NOTICE_WAS_LEFT]
                news = []
            history.append(message)
    return history


def _as_look_up(news: Message) -> list[core.Message]:
    call = core.Message("assistant", calls=news.tool_calls)
    return [call, core.Message("tool", news.text, call_id=news.call_id, tool=news.tool)]
