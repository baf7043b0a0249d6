"""Django's ASGI handler, with bounds on what comes in and on the pages at work, and an end to what goes out."""

import asyncio
import logging
from collections.abc import Mapping
from typing import IO, Any, cast

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBase, parse_cookie

from chatsite.runtime import page_slots
from chatsite.server.types import Receive, Scope, Send
from chatsite.web.problems import Problem, unavailable
from chatsite.web.uploads import UploadLost

logger = logging.getLogger(__name__)

STALL_SECONDS = 30
MAX_HEAD_BYTES = 32 * 1024
MAX_MEDIA_TYPE_BYTES = 1000


def with_bounded_head(scope: Scope) -> Scope:
    """Return the scope without cookies that are slow to parse, or raise a `Problem` if its head is too long.

    Python parses some headers in quadratic time.
    """
    size, headers = len(scope["path"]) + len(scope.get("query_string", b"")), []
    for name, value in scope["headers"]:
        size += len(name) + len(value) + 30  # Each header has a cost of its own.
        if size > MAX_HEAD_BYTES:
            raise Problem(431, "request_too_large", f"The URL and headers may hold {MAX_HEAD_BYTES:,} bytes.")
        if name == b"cookie" and b"\\" in value:
            # Escapes are what makes a cookie slow to read, and none of this site's has any.
            value = b";".join(cookie for cookie in value.split(b";") if b"\\" not in cookie)
        headers.append((name, value))
    if sum(len(value) + 1 for name, value in headers if name in (b"content-type", b"accept")) > MAX_MEDIA_TYPE_BYTES:
        raise Problem(431, "request_too_large", f"Content-Type and Accept may hold {MAX_MEDIA_TYPE_BYTES:,} bytes.")
    return {**scope, "headers": headers}


def limited(scope: Scope, receive: Receive) -> Receive:
    """Wrap `receive` to raise a problem as soon as the body is known to be too large, or stalls."""
    is_upload = scope["path"].startswith("/admin/") and scope["path"].endswith("/import/")
    limit = settings.UPLOAD_LIMIT if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    declared = next((value for name, value in scope["headers"] if name == b"content-length"), b"")
    size = int(declared[:20]) if declared.isdigit() else 0
    received, is_whole = 0, False

    async def receive_within_limit() -> Any:
        nonlocal received, is_whole
        if size <= limit:
            try:
                async with asyncio.timeout(None if is_whole else STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Problem(408, "request_timeout", f"No more of the body came for {STALL_SECONDS} s.") from None
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            if received <= limit:
                return message
        raise Problem(413, "request_too_large", f"The request body may hold at most {limit:,} bytes.")

    return receive_within_limit


class BoundedHandler(ASGIHandler):
    """The handler of every route but the streaming ones. It limits the body, and runs the view in a page slot.

    The methods that it overrides are undocumented. Middleware cannot do their work, since Django has read the body
    before any runs, and closes the connection only after the response is sent.
    """

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        unfinished = False

        async def send_and_track(message: Mapping[str, Any]) -> None:
            nonlocal unfinished
            unfinished = message["type"] == "http.response.start" or message.get("more_body", False)
            await send(message)

        slot = page_slots.PageSlot(_client(scope), _section(scope))
        token = page_slots.current.set(slot)
        try:
            await super().handle(scope, limited(scope, receive), send_and_track)
        except Problem as problem:
            slot.close()
            await self.send_response(problem.response(), send)
        except Exception:
            if not unfinished:
                raise
            # An error that escapes a started response stops daphne's clean-up for the whole process.
            logger.exception("A response failed after it had started.")
            await send({"type": "http.response.body"})
        finally:
            slot.close()
            page_slots.current.reset(token)

    async def read_body(self, receive: Receive) -> IO[bytes]:
        """Read the body, then take a page slot. A slow sender thus holds no slot, and a waiting page no thread."""
        body = await self._spool(receive)
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await _own_slot().take()
        except TimeoutError:
            body.close()
            raise unavailable() from None
        return body

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        """Run the view, then free its connection and slot. Django would keep them while a slow client reads."""
        try:
            return await super().run_get_response(request)
        finally:
            await sync_to_async(connections.close_all)()
            _own_slot().close()

    async def _spool(self, receive: Receive) -> IO[bytes]:
        has_more = True

        async def receive_and_track() -> Any:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        try:
            return await super().read_body(receive_and_track)
        except OSError as error:
            while has_more:  # A browser reads no answer until it has sent everything.
                await receive_and_track()
            raise UploadLost(error) from None


def _own_slot() -> page_slots.PageSlot:
    return cast(page_slots.PageSlot, page_slots.current.get())


def _client(scope: Scope) -> str:
    """Who the request says it is from. Checking that would take the database, and a false claim is soon refused."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    session = parse_cookie(headers.get(b"cookie", "")).get(settings.SESSION_COOKIE_NAME)
    address, _ = scope.get("client") or ("", 0)
    return str(headers.get(b"authorization") or headers.get(b"x-api-key") or session or address)


def _section(scope: Scope) -> str:
    """The first part of the path, such as admin, api or help."""
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    return path.lstrip("/").partition("/")[0]
