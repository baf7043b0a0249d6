"""Log lines that carry a turn's ids and none of its words."""

import json
import logging
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.utils import InterfaceError, OperationalError
from opentelemetry import trace

COMPARED_CHARACTERS = 50_000
SHOWN_CHARACTERS = 2000

_WORD = re.compile(r"\b(?!(?:the|for|not|and|was)\b)\w{3,}", re.IGNORECASE)
# The text of any other exception may quote the data that caused it.
_IMPERSONAL = (OSError, ImportError, AttributeError, NameError, ImproperlyConfigured, OperationalError, InterfaceError)


class Subject(NamedTuple):
    """What the current task is working on. Both are read only when something is logged."""

    ids: Callable[[], dict[str, Any]] = dict
    private_texts: Callable[[], Iterable[str]] = tuple


subject: ContextVar[Subject] = ContextVar("log_subject", default=Subject())  # noqa: B039  (immutable)


@contextmanager
def about(work: Subject) -> Iterator[None]:
    """Attach a subject to the block's log lines. It is reset afterwards, or it would keep a finished task in memory."""
    token = subject.set(work)
    try:
        yield
    finally:
        subject.reset(token)


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname, "logger": record.name, "message": _message(record)}
        span = trace.get_current_span().get_span_context()
        fields = {"trace_id": trace.format_trace_id(span.trace_id)} if span.is_valid else {}
        fields |= subject.get().ids() | getattr(record, "fields", {})
        stack = _stack(error) if record.exc_info and (error := record.exc_info[1]) else ""
        if self._as_json:
            return json.dumps(head | fields | ({"exception": stack} if stack else {}), default=str)
        line = " ".join([*head.values(), *(f"{name}={value}" for name, value in fields.items())])
        return f"{line}\n{stack}" if stack else line


def _message(record: logging.LogRecord) -> str:
    """The record's message, with the customer's words removed from any exception, which may repeat the prompt."""
    if not isinstance(record.args, tuple) or not any(isinstance(value, Exception) for value in record.args):
        return record.getMessage()
    return str(record.msg) % tuple(
        _Shown(_scrubbed(value)) if isinstance(value, Exception) else value for value in record.args
    )


class _Shown(str):
    __repr__ = str.__str__


def _scrubbed(error: BaseException) -> str:
    text = str(error) or type(error).__name__
    if settings.DEBUG:
        return text
    text, texts = text[:SHOWN_CHARACTERS], list(subject.get().private_texts())
    if sum(map(len, texts)) > COMPARED_CHARACTERS:
        # Comparing would hold up the event loop, so only the kind of error and an HTTP status are shown.
        status = re.match(r"HTTP \d{3}\b", text)
        return f"{type(error).__name__}{f', {status[0]}' if status else ''} (the conversation is too long to scrub it)"
    private = {word for each in texts for word in _WORD.findall(each.casefold())}
    return _WORD.sub(lambda word: "…" if word[0].casefold() in private else word[0], text)


def _stack(error: BaseException, depth: int = 3) -> str:
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    before = f"{_stack(cause, depth - 1)}\nwhich led to:\n" if cause and depth else ""
    text = f": {_scrubbed(error)}" if settings.DEBUG or isinstance(error, _IMPERSONAL) else ""
    return f"{before}{''.join(traceback.format_tb(error.__traceback__))}{type(error).__qualname__}{text}"
