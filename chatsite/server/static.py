"""Serves each app's static files from where they lie, so that there is no collectstatic step."""

import functools
import gzip
from pathlib import Path
from typing import Any, cast

import rcssmin
import rjsmin
from django.apps import apps
from django.conf import settings
from servestatic import ServeStaticASGI

from chatsite.server.types import Application, Receive, Scope, Send


def with_static_files(inner: Application) -> Application:
    files = ServeStaticASGI(inner, autorefresh=settings.DEBUG, max_age=0 if settings.DEBUG else 300)
    # The file added last wins, and Django gives that place to the app listed first.
    for app in reversed(list(apps.get_app_configs())):
        if (folder := Path(app.path) / "static").is_dir():
            files.add_files(str(folder), prefix=settings.STATIC_URL)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith(settings.STATIC_URL):
            return await inner(scope, receive, send)
        is_text = scope["method"] == "GET" and scope["path"].endswith((".js", ".css"))
        takes_gzip = b"gzip" in dict(scope["headers"]).get(b"accept-encoding", b"")
        if is_text and takes_gzip:
            send = _compressing(send, scope["path"])
        await cast(Application, files)(scope, receive, send)

    return serve


def _compressing(send: Send, path: str) -> Send:
    """Wrap `send` to gzip a file as it is served. ServeStatic sends only what was compressed ahead of time."""
    start: dict[str, Any] = {}
    pieces: list[bytes] = []

    async def compress(message: Any) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            return start.update(message)
        if not start:
            return await send(message)
        pieces.append(message.get("body", b""))
        if not message.get("more_body"):
            body = _compressed(b"".join(pieces), path)
            added = {b"content-length": b"%d" % len(body), b"content-encoding": b"gzip", b"vary": b"Accept-Encoding"}
            kept = [(name, value) for name, value in start["headers"] if name.lower() not in added]
            await send(start | {"headers": [*kept, *added.items()]})
            await send({"type": "http.response.body", "body": body})

    return compress


@functools.lru_cache(maxsize=64)
def _compressed(body: bytes, path: str) -> bytes:
    """Gzip a file, after minifying it if it is the chat's own.

    Others may nest template literals, which rjsmin damages.
    """
    if path.rpartition("/")[0] == f"{settings.STATIC_URL}chat" and not settings.DEBUG:
        body = rcssmin.cssmin(body) if path.endswith(".css") else rjsmin.jsmin(body)
    return gzip.compress(body, compresslevel=6)
