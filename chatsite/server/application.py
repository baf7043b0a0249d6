"""Puts the ASGI application together: static files, streaming routes, and the rest of Django."""

import asyncio
import gc
import sys
from pathlib import Path
from typing import cast

from channels.routing import ProtocolTypeRouter
from django.apps import apps
from django.conf import settings
from django.urls import Resolver404, resolve
from servestatic import ServeStaticASGI

from chatsite import telemetry
from chatsite.server.limits import BoundedHandler
from chatsite.server.streaming import StreamingHandler
from chatsite.server.types import Application, Receive, Scope, Send
from chatsite.tenants import outbound
from chatsite.tenants.lifecycle import server_started, server_stopping


def build_application() -> Application:
    pages, streams = BoundedHandler(), StreamingHandler()

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            match = resolve(scope["path"].removeprefix(scope.get("root_path", "")))
        except Resolver404:
            match = None
        if match and getattr(match.func, "streams", False):
            await streams.serve(match, scope, receive, send)
        else:
            await pages(scope, receive, send)

    router: Application = ProtocolTypeRouter(
        {"http": _with_static_files(route), "websocket": _refuse_websocket, "lifespan": _lifespan}
    )
    return router


def _with_static_files(inner: Application) -> Application:
    """Serve each app's files from where they lie, so that there is no collectstatic step."""
    files = ServeStaticASGI(inner, autorefresh=settings.DEBUG, max_age=0 if settings.DEBUG else 300)
    # The file added last wins, and Django gives that place to the app listed first.
    for app in reversed(list(apps.get_app_configs())):
        if (folder := Path(app.path) / "static").is_dir():
            files.add_files(str(folder), prefix=settings.STATIC_URL)
    return cast(Application, files)


async def _refuse_websocket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


async def _lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await server_started.asend(None)
    # What start-up made lives for good; scanning it again would stall every stream.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)  # By default it runs several times in each turn, and finds little.
    sys.setswitchinterval(0.001)  # A thread busy with an import or an index must not hold up the streams.
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await server_stopping.asend(None)
    await outbound.close_connections()
    await asyncio.to_thread(telemetry.flush)
    await send({"type": "lifespan.shutdown.complete"})
