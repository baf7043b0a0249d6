"""Django's ASGI handler, with a bound on what comes in and an end to what goes out."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler

from chatsite.server.types import Receive, Scope, Send
from chatsite.tenants.problems import Problem

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 30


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
                async with asyncio.timeout(None if is_whole else PATIENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Problem(408, "request_timeout", f"No more of the body came for {PATIENCE_SECONDS} s.") from None
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            if received <= limit:
                return message
        raise Problem(413, "request_too_large", f"The request body may hold at most {limit:,} bytes.")

    return receive_within_limit


class BoundedHandler(ASGIHandler):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        unfinished = False

        async def send_and_track(message: Mapping[str, Any]) -> None:
            nonlocal unfinished
            unfinished = message["type"] == "http.response.start" or message.get("more_body", False)
            await send(message)

        try:
            await super().handle(scope, limited(scope, receive), send_and_track)
        except Problem as problem:
            await self.send_response(problem.response(), send)
        except Exception:
            if not unfinished:
                raise
            # An error that escapes a started response stops daphne's clean-up for the whole process.
            logger.exception("A response failed after it had started.")
            await send({"type": "http.response.body"})
