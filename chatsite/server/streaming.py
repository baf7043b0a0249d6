"""The handler of the streaming routes.

Django's own keeps a thread for each open response and runs the middleware list through it. This one
calls the async view on the event loop, with only the middleware that never blocks.
The system check chatsite.W002 names any other middleware that an operator adds.

Django has no public way to run middleware without a thread, so this calls its hooks by hand. Besides the thread, that
saves up to a seventh of a turn's CPU time. benchmarks/private_apis.py measures this, and
tests/system/test_streaming_handler.py fails if the middleware changes beneath it.
"""

import asyncio
import io
import logging
from contextlib import aclosing
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpRequest, HttpResponseBase
from django.urls import ResolverMatch
from django.utils.module_loading import import_string

from chatsite.server.limits import STALL_SECONDS, limited
from chatsite.server.types import Receive, Scope, Send
from chatsite.web.problems import Problem, internal_error
from chatsite.web.streams import EventStreamResponse

logger = logging.getLogger(__name__)

BUFFERED_BYTES = 60_000
"""The server takes this much without waiting for the client."""
NON_BLOCKING_MIDDLEWARE = ("opentelemetry.instrumentation.django.", "django.middleware.security.")


class StreamingHandler(ASGIHandler):
    def __init__(self) -> None:
        paths = [path for path in settings.MIDDLEWARE if path.startswith(NON_BLOCKING_MIDDLEWARE)]
        self.hooks: list[Any] = [import_string(path)(self.get_response) for path in paths]

    async def serve(self, match: ResolverMatch, scope: Scope, receive: Receive, send: Send) -> None:
        body = io.BytesIO()
        try:
            request = ASGIRequest(scope, body)
            request.get_host()
        except (DisallowedHost, UnicodeDecodeError):
            problem = Problem(400, "invalid_request", "The host name is not in ALLOWED_HOSTS, or the URL is malformed.")
            return await self.send_response(problem.response(), send)
        request.resolver_match = match
        try:
            if not await _read_body(limited(scope, receive), body):
                return
        except Problem as problem:
            return await self.send_response(match.func.refuse(problem), send)  # type: ignore[attr-defined]

        answering, leaving = asyncio.create_task(self._answer(request, match, send)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            if answering.cancel():
                await asyncio.wait([answering])
        if not answering.cancelled():
            answering.result()

    async def _answer(self, request: HttpRequest, match: ResolverMatch, send: Send) -> None:
        response: HttpResponseBase | None = None
        try:
            for hook in self.hooks:
                response = response or hook.process_request(request)
                if hasattr(hook, "process_view"):
                    hook.process_view(request, match.func)
            response = response or await match.func(request, *match.args, **match.kwargs)
        except Exception:
            logger.exception("Unhandled error in %s", match.route)
            response = internal_error().response()
        finally:
            # Also on a disconnect, when there is no response, so that the request's span ends.
            for hook in reversed(self.hooks):
                hook.process_response(request, response or HttpResponseBase(status=499))
        if isinstance(response, EventStreamResponse):
            await _send_stream(response, send)
        else:
            await self.send_response(response, send)


async def _read_body(receive: Receive, body: io.BytesIO) -> bool:
    """Return False if the client left first."""
    while (message := await receive())["type"] == "http.request":
        body.write(message.get("body", b""))
        if not message.get("more_body"):
            body.seek(0)
            return True
    return False


async def _send_stream(response: EventStreamResponse, send: Send) -> None:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    sent = 0
    try:
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        async with aclosing(response.frames) as frames:
            async for frame in frames:
                sending = send({"type": "http.response.body", "body": frame, "more_body": True})
                sent += len(frame)
                await (sending if sent < BUFFERED_BYTES else asyncio.wait_for(sending, STALL_SECONDS))
    except TimeoutError:
        return  # The client has stopped reading. The server closes a response that is left unfinished.
    except Exception:
        # An error that escapes a started response stops daphne's clean-up for the whole process.
        logger.exception("A stream failed after it had started.")
    finally:
        response.release()
    await send({"type": "http.response.body"})
