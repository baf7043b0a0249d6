"""The one exit for outbound HTTP: httpx's interface, which the vendor SDKs take, over aiohttp's speed."""

import asyncio
import functools
import itertools
import socket
from collections.abc import AsyncIterator
from typing import Any
from urllib.request import getproxies
from weakref import WeakKeyDictionary

import aiohttp
import httpx
from yarl import URL

from chatsite.web.addresses import is_allowed_address, is_allowed_name

CONNECT_SECONDS = 10
MAX_RESPONSE_BYTES = 32 * 1024 * 1024
MAX_ERROR_BYTES = 64 * 1024
READ_BYTES = 32 * 1024
RETIRE_EVERY = 25

_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[bool, aiohttp.ClientSession]] = WeakKeyDictionary()
_streamed = itertools.count(1)


class PrivateAddress(OSError):
    """The connection was refused here, since its address is private."""


class NotSent(httpx.ConnectError):
    """No connection was made, so the server cannot have acted."""


class TooLarge(httpx.ReadError):
    """The response is over its limit."""


async def exchange(
    method: str, address: str, headers: list[tuple[str, str]], body: bytes, *, trusted: bool
) -> tuple[aiohttp.ClientResponse, list[tuple[bytes, bytes]]]:
    """Send a request, and return the unread response with the headers that describe its decompressed body.

    Private addresses are refused unless `trusted`, which is for URLs that the operator set.
    There is no read timeout, since keep-alives would reset it: callers set a deadline of their own.
    """
    try:
        url = URL(address, encoded=True)
        session = _session(guarded=not (trusted or is_allowed_name(url.host or "", url.port or 0)))
        response = await session.request(method, url, headers=headers, data=body or None, allow_redirects=False)
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        never_sent = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | ValueError)
        raise (NotSent if never_sent else httpx.ConnectError)(_explain(error)) from error
    _thin_pool(response)
    return response, [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]


class Transport(httpx.AsyncBaseTransport):
    """`exchange` for an httpx client, such as the Ollama SDK's."""

    def __init__(self, *, trusted: bool = False, max_bytes: int | None = None) -> None:
        self._trusted, self._max_bytes = trusted, max_bytes

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response, headers = await exchange(
            request.method,
            str(request.url),
            request.headers.multi_items(),
            await request.aread(),
            trusted=self._trusted,
        )
        return httpx.Response(response.status, headers=headers, stream=Body(response, self._max_bytes))


class Client(httpx.AsyncClient):
    """An httpx client that sends through `exchange`. It keeps no cookies and follows no redirects.

    It is cheap to make, since connections are pooled behind it.
    """

    def __init__(self, *, trusted: bool = False, max_bytes: int | None = None) -> None:
        self._exit = Transport(trusted=trusted, max_bytes=max_bytes)
        super().__init__(transport=self._exit, trust_env=False)

    def build_request(self, method: str, url: httpx.URL | str, **parts: Any) -> httpx.Request:
        try:
            return httpx.Request(method, _parsed(str(url)), **request_parts(parts))
        except httpx.InvalidURL as error:  # It is no HTTPError, which is what callers catch.
            raise NotSent(str(error)) from error

    async def send(self, request: httpx.Request, *, stream: bool = False, **options: Any) -> httpx.Response:
        response = await self._exit.handle_async_request(request)
        response.request = request
        if not stream:
            try:
                await response.aread()
            finally:
                await response.aclose()
        return response


_parsed = functools.lru_cache(maxsize=1024)(httpx.URL)


def request_parts(parts: dict[str, Any]) -> dict[str, Any]:
    """Pick from the arguments of a client's `build_request` those that `exchange` sends."""
    return {name: parts[name] for name in ("params", "headers", "content", "json") if parts.get(name) is not None}


async def close_connections() -> None:
    for session in _sessions.pop(asyncio.get_running_loop(), {}).values():
        await session.close()


class Body(httpx.AsyncByteStream):
    """A response's bytes as they arrive, up to a limit."""

    def __init__(self, response: aiohttp.ClientResponse, max_bytes: int | None = None) -> None:
        self._response, self._max_bytes = response, max_bytes or MAX_RESPONSE_BYTES

    async def __aiter__(self) -> AsyncIterator[bytes]:
        content, size = self._response.content, 0
        try:
            while data := await content.read(READ_BYTES):
                if (size := size + len(data)) > self._max_bytes:
                    raise TooLarge(f"The response is larger than {self._max_bytes:,} bytes.")
                yield data
                if size >= MAX_ERROR_BYTES and not self._response.ok:
                    return  # Its start says what went wrong, and the SDKs would parse all of it in one step.
                if len(data) == READ_BYTES:
                    await asyncio.sleep(0)  # More has probably arrived, and reading that would not wait.
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise httpx.ReadError(f"The connection broke: {error}") from error

    async def aclose(self) -> None:
        self._response.release()  # Closes the socket if the body is unfinished.


def _session(*, guarded: bool) -> aiohttp.ClientSession:
    sessions = _sessions.setdefault(asyncio.get_running_loop(), {})
    if guarded not in sessions:
        sessions[guarded] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=_public_socket if guarded else None),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Through a proxy, the address that is checked would be the proxy's.
            trust_env=not guarded and not getproxies().keys().isdisjoint({"http", "https"}),
        )
    return sessions[guarded]


def _thin_pool(response: aiohttp.ClientResponse) -> None:
    """Close the connection of every `RETIRE_EVERY`th stream, so that the pool shrinks after a burst.

    aiohttp uses its connections in rotation, so under steady load none would time out. `force_close` is undocumented,
    and tests/system/test_outbound.py fails if it stops working.
    """
    protocol = response.connection.protocol if response.connection else None
    if protocol is not None and next(_streamed) % RETIRE_EVERY == 0:
        protocol.force_close()  # Once this response has been read.


def _public_socket(target: tuple[Any, ...]) -> socket.socket:
    """Checks the address being connected to, so that neither DNS nor a redirect can swap in another."""
    family, kind, protocol, _, address = target
    if not is_allowed_address(address[0]):
        raise PrivateAddress("it is a private address, and is not listed in ALLOWED_PRIVATE_HOSTS")
    return socket.socket(family, kind, protocol)


def _explain(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"Cannot connect to {error.host}:{error.port}: {error.os_error}"
    return str(error) or type(error).__name__
