"""Doing a form's slow work ahead of the transaction that saves it, which on SQLite stops every other writer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_results: ContextVar[dict[Any, Any]] = ContextVar("results of slow work")


@contextmanager
def keeping_results() -> Iterator[None]:
    """Have `once` remember its results until the block ends."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def once(work: Callable[[str], T], text: str) -> T:
    """Return `work(text)`, reusing the result if this request has worked it out already."""
    results: dict[Any, T] = _results.get({})
    if (work, text) not in results:
        results[work, text] = work(text)
    return results[work, text]
