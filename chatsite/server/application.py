"""Puts the ASGI application together: static files, streaming routes, and the rest of Django."""

import asyncio
import gc
import sys
from collections.abc import Callable
from functools import partial

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.urls import Resolver404, re_path, resolve
from django.utils.module_loading import import_string

from chatsite.runtime.lifecycle import server_started, server_stopping
from chatsite.server.cors import with_cors
from chatsite.server.health import PROBES
from chatsite.server.limits import BoundedHandler, with_bounded_head
from chatsite.server.static import with_static_files
from chatsite.server.streaming import StreamingHandler
from chatsite.server.types import Application, Receive, Scope, Send
from chatsite.web import outbound
from chatsite.web.problems import Problem


def build_application(before_exit: Callable[[], None]) -> Application:
    """Return the site's ASGI application. `before_exit` runs in a thread, as the last step of a shutdown."""
    pages, streams = BoundedHandler(), StreamingHandler()

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if probe := PROBES.get(scope["path"]):
            return await streams.send_response(await probe(), send)
        try:
            match = resolve(scope["path"].removeprefix(scope.get("root_path", "")))
        except Resolver404:
            match = None
        if match and getattr(match.func, "streams", False):
            await streams.serve(match, scope, receive, send)
        else:
            await pages(scope, receive, send)

    sockets = URLRouter([*import_string(settings.WEBSOCKET_ROUTES), re_path("", _refuse_websocket)])  # type: ignore[arg-type]
    router = ProtocolTypeRouter(
        {"http": with_static_files(with_cors(route)), "websocket": sockets, "lifespan": partial(_lifespan, before_exit)}
    )
    has_started = False

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal has_started
        if not has_started and scope["type"] != "lifespan":  # daphne knows no lifespan.
            has_started = True
            await server_started.asend(None)
        has_started = True
        try:
            scope = scope if scope["type"] == "lifespan" else with_bounded_head(scope)
        except Problem as problem:
            if scope["type"] == "websocket":
                return await _refuse_websocket(scope, receive, send)
            return await streams.send_response(problem.response(), send)
        await router(scope, receive, send)

    return application


async def _refuse_websocket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


async def _lifespan(before_exit: Callable[[], None], scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await server_started.asend(None)
    # Objects made during start-up are never freed, and collecting among them would stall every stream.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)  # By default it runs several times in each turn, and finds little.
    sys.setswitchinterval(0.001)  # A thread busy with an import or an index must not hold up the streams.
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await server_stopping.asend(None)
    await outbound.close_connections()
    await asyncio.to_thread(before_exit)
    await send({"type": "lifespan.shutdown.complete"})
