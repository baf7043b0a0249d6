"""The WebSockets that carry pings. They carry nothing else, in either direction."""

import logging
from collections.abc import Mapping
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host
from django.urls import path

from chatsite.runtime import database
from chatsite.tenants.access import callers
from chatsite.tenants.access.staff import roles_of
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.access.throttle import spend_permit
from chatsite.web.problems import Problem
from conversations.engine.turns import lookups
from conversations.handoff import pings

logger = logging.getLogger(__name__)

SUBPROTOCOL = "chatsite"


class PingSocket(AsyncWebsocketConsumer):
    async def groups_for(self, headers: Mapping[str, str]) -> list[str]:
        """The channel groups that this caller may listen to. An empty list refuses the connection."""
        raise NotImplementedError

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        try:
            self.groups = await self.groups_for(headers)
            for group in self.groups:
                await self.channel_layer.group_add(group, self.channel_name)
        except Exception as error:
            self.groups = []
            if not isinstance(error, Problem):
                logger.error("A WebSocket could not be opened: %r", error)
        if self.groups:
            await self.accept(SUBPROTOCOL if SUBPROTOCOL in self.scope.get("subprotocols", ()) else None)
        else:
            await self.close()
            raise StopConsumer

    async def changed(self, event: dict[str, Any]) -> None:
        await self.send('{"type":"changed"}')


class ConversationSocket(PingSocket):
    async def groups_for(self, headers: Mapping[str, str]) -> list[str]:
        # A browser can set no header, so it offers its token as a second subprotocol.
        offered = [name for name in self.scope.get("subprotocols", ()) if name != SUBPROTOCOL]
        if secret := offered[0] if offered else headers.get("authorization", "").partition(" ")[2]:
            caller = await callers.by_secret(secret, headers.get("x-customer-id", ""))
            allowed = [None, *(await storefronts.get(caller.tenant.slug)).origins]
        else:
            caller, allowed = await callers.by_session(_session_key(headers)), []
        if caller.credential == "delegate" or not (_is_own_page(headers) or headers.get("origin") in allowed):
            return []
        await spend_permit(HttpRequest(), caller, reading=True)
        named = self.scope["url_route"]["kwargs"]["conversation_id"]
        return [
            pings.conversation_group((await lookups.one(lookups.conversations_of(caller), named, "conversation")).pk)
        ]


class InboxSocket(PingSocket):
    async def groups_for(self, headers: Mapping[str, str]) -> list[str]:
        return await database.read(_inboxes, _session_key(headers)) if _is_own_page(headers) else []


def _inboxes(session_key: str) -> list[str]:
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(
        session_key if session_key.isalnum() else None
    )
    user: Any = auth.get_user(request)
    if not user.is_staff:
        return []
    return [pings.EVERY_INBOX] if user.is_superuser else list(map(pings.inbox_group, roles_of(user.pk)))


def _session_key(headers: Mapping[str, str]) -> str:
    return parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")


def _is_own_page(headers: Mapping[str, str]) -> bool:
    origin, host = headers.get("origin", ""), headers.get("host", "")
    is_here = urlsplit(origin).netloc == host and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return bool(origin) and (is_here or origin == settings.PUBLIC_URL)


routes = [
    path("ws/conversations/<uuid:conversation_id>", ConversationSocket.as_asgi()),
    path("ws/inbox", InboxSocket.as_asgi()),
]
