"""`outbound.Client` for the openai SDK, which is built on httpx2. The Ollama SDK and our own calls use httpx."""

import functools
from typing import Any

import httpx2

from chatsite.web import outbound

_parsed = functools.lru_cache(maxsize=1024)(httpx2.URL)


class _Body(outbound.Body, httpx2.AsyncByteStream):
    pass


class HttpClient(httpx2.AsyncClient):
    """Sends through the guarded exit, and so raises httpx's errors. It keeps no cookies and follows no redirects."""

    def __init__(self, *, trusted: bool) -> None:
        # The transport is never used. Without one, httpx2 would load the certificates for a pool of its own.
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._trusted = trusted

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        return httpx2.Request(method, _parsed(str(url)), **outbound.request_parts(parts))

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        received, headers = await outbound.exchange(
            request.method, str(request.url), request.headers.multi_items(), request.read(), trusted=self._trusted
        )
        response = httpx2.Response(received.status, headers=headers, stream=_Body(received), request=request)
        if not stream:
            try:
                await response.aread()
            finally:
                await response.aclose()
        return response
