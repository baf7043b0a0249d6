"""A run's events as one answer, for clients that do not stream and protocols that have only text."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from chatsite.lib.texts import Text
from chatsite.web.problems import Problem
from conversations.engine.turns.events import ApprovalAsked, Card, Done, Event, Failed, TextDelta

Kind = TypeVar("Kind")

_STATUSES = {"timeout": 504, "provider_error": 502, "content_filter": 400, "internal_error": 500}


def of_kind(events: Iterable[Event], kind: type[Kind]) -> list[Kind]:
    return [event for event in events if isinstance(event, kind)]


def text_of(events: Iterable[Event]) -> str:
    return "".join(event.text for event in of_kind(events, TextDelta))


def cards_of(events: Iterable[Event]) -> list[msgspec.Raw]:
    return [card.data for card in of_kind(events, Card)]


def ending_of(events: Sequence[Event]) -> Done:
    """A finished run's `Done` event. Raises a `Problem` if the run failed."""
    if isinstance(last := events[-1], Done):
        return last
    raise problem_of(of_kind(events, Failed)[-1])


def problem_of(failure: Failed) -> Problem:
    return Problem(_STATUSES.get(failure.code, 503), failure.code, failure.message)


def approval_url(approval: ApprovalAsked, origin: str) -> str:
    return f"{origin}/approvals/{approval.approval_id}"


def approval_text(approval: ApprovalAsked, origin: str) -> str:
    request = Text("confirmation.request", summary=approval.summary, link=approval_url(approval, origin))
    return f"{request.in_language(approval.language)}\n\n"


def approval_data(approval: ApprovalAsked, origin: str) -> dict[str, Any]:
    return {
        "approvalId": approval.approval_id,
        "tool": approval.tool,
        "summary": approval.summary,
        "expiresAt": approval.expires_at,
        "url": approval_url(approval, origin),
    }


def as_text(event: Event, origin: str) -> str:
    """Return what the event adds to an answer for a client that shows only text."""
    if type(event) is TextDelta:
        return event.text
    return approval_text(event, origin) if type(event) is ApprovalAsked else ""
