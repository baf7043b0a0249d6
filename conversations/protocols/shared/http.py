"""What every protocol's view shares: errors, JSON bodies and event streams."""

import asyncio
import functools
import logging
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from typing import Any

import msgspec
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from chatsite.lib.text import has_more_values
from chatsite.runtime import database
from chatsite.web.language import asked_language
from chatsite.web.problems import Problem, internal_error, invalid, unavailable
from chatsite.web.streams import EventStreamResponse, streaming_route
from conversations.engine import Watch
from conversations.engine.turns.events import Event, failure

logger = logging.getLogger(__name__)

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]
Translate = Callable[[Event], bytes]

HEARTBEAT = b": keep-alive\n\n"
MAX_JSON_VALUES = 50_000
EVENTS_AT_ONCE = 300

encode = msgspec.json.encode


def endpoint(*methods: str, refuse: Callable[[Problem], HttpResponse] = Problem.response) -> Callable[[View], View]:
    """Make a streaming route of a view that raises `Problem`s. `refuse` writes them in the protocol's shape."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        async def guarded(request: HttpRequest, **route: Any) -> HttpResponseBase:
            try:
                if request.method not in methods:
                    problem = Problem(405, "method_not_allowed", f"Use {' or '.join(methods)}.")
                    problem.headers["Allow"] = ", ".join(methods)
                    raise problem
                if database.is_down():
                    raise unavailable()
                # This also reads the body before the CSRF check can consume it as a form.
                if has_more_values(request.body, MAX_JSON_VALUES):
                    raise invalid(
                        f"The body holds over {MAX_JSON_VALUES:,} JSON values: too many, or nested too deeply."
                    )
                return await view(request, **route)
            except Problem as raised:
                problem = raised
            except (OperationalError, InterfaceError) as error:
                logger.error("The database is unavailable: %s", error)
                problem = unavailable()
            except Exception:
                logger.exception("Unhandled error in %s", view.__name__)
                problem = internal_error()
            return refuse(problem.in_language(asked_language(request)))

        return streaming_route(guarded, refuse)

    return decorate


def json_response(document: Any, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    headers = {"Cache-Control": "no-store", **(headers or {})}
    return HttpResponse(encode(document), "application/json", status, headers=headers)


def frame(data: Any, event: str = "") -> bytes:
    """Encode `data` as JSON in one server-sent event, named `event` if that is given."""
    return b"%bdata: %b\n\n" % (b"event: %b\n" % event.encode() if event else b"", encode(data))


def whole_stream(frames: bytes) -> HttpResponse:
    """Answer with an event stream whose frames are all known already."""
    return HttpResponse(frames, "text/event-stream; charset=utf-8", headers={"Cache-Control": "no-store"})


def stream(watch: Watch, translate: Translate) -> EventStreamResponse:
    """Answer with a run's events as they come, each written by `translate`. The watch is released at the end."""
    return EventStreamResponse(frames(watch, translate), watch.release)


async def frames(watch: Watch, translate: Translate) -> AsyncGenerator[bytes, None]:
    """Yield the translated events and heartbeats of a run, and release the watch at the end."""
    try:
        async with aclosing(watch.batches()) as batches:
            async for batch in batches:
                while len(batch) > EVENTS_AT_ONCE:  # A client that comes late is given all that it missed.
                    if data := b"".join(map(translate, batch[:EVENTS_AT_ONCE])):
                        yield data
                    batch = batch[EVENTS_AT_ONCE:]
                    await asyncio.sleep(0)
                if data := b"".join(map(translate, batch)) if batch else HEARTBEAT:
                    yield data
    except Exception:
        logger.exception("A stream could not be translated.")
        yield translate(failure("internal_error", watch.run.language))
    finally:
        watch.release()
