"""The SDK client for one model's endpoint and credentials."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, cast
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
import msgspec
import openai

from agents.core import ModelMisconfigured, ModelSpec, ProviderError, Update
from agents.providers import common
from agents.providers.framing import Events
from agents.providers.openai.http_client import HttpClient
from agents.providers.openai.quirks import Quirks
from agents.providers.pacing import Reader, paced_updates

OPENAI_ENDPOINT = "https://api.openai.com/v1"
AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"

_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "authorization", "api-key")


class Connection:
    def __init__(self, spec: ModelSpec) -> None:
        common.check_settings(spec)
        url = urlsplit(spec.endpoint or OPENAI_ENDPOINT)
        host, path = (
            url.hostname or "",
            url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses"),
        )
        azure = host.endswith(_AZURE_HOSTS) if spec.profile.azure is None else spec.profile.azure
        self.is_first_party = azure or host == "api.openai.com"
        # The machine's identity is the operator's, so it never goes to an endpoint typed into the admin.
        if not spec.api_key and not (azure and spec.trusted):
            raise common.missing_key(spec)

        headers = {"Authorization": f"Bearer {spec.api_key}"} if spec.api_key else {}
        if azure and spec.api_key:
            headers["api-key"] = spec.api_key
        self._client = openai.AsyncOpenAI(
            api_key=spec.api_key or _azure_token_source(),
            base_url=f"{url.scheme}://{url.netloc}{path or ('/openai/v1' if azure else '')}",
            default_headers=headers,
            default_query=dict(parse_qsl(url.query)),
            max_retries=0,
            timeout=None,
            http_client=HttpClient(trusted=spec.trusted),
        )
        self._headers: dict[str, Any] = {"Accept": "text/event-stream"}
        if not spec.trusted:
            # The SDK adds headers from the operator's OPENAI_* variables, whatever the endpoint.
            ambient = [name for name in self._client.default_headers if name.lower() not in _PLAIN_HEADERS]
            self._headers |= dict.fromkeys([*ambient, "api-key"], openai.omit) | headers

    def stream(
        self, path: str, build_body: Callable[[], dict[str, Any]], quirks: Quirks, reader: Reader
    ) -> AsyncGenerator[Update, None]:
        """The response is read as bytes: the SDK's own stream builds a costly pydantic object for each token."""
        return paced_updates(self._response(path, build_body, quirks), Events(), reader)

    @asynccontextmanager
    async def _response(
        self, path: str, build_body: Callable[[], dict[str, Any]], quirks: Quirks
    ) -> AsyncIterator[AsyncIterable[bytes]]:
        tried: set[str] = set()
        while True:
            try:
                response = await self._send(path, body := build_body())
                break
            except common.Rejection as refusal:
                if not quirks.adapt(str(refusal), body, tried):
                    raise
        try:
            yield cast(AsyncIterable[bytes], response.stream)
        except httpx.HTTPError as error:
            broken = common.unreachable(error)
            broken.may_be_billed = True  # The server had accepted the request.
            raise broken from None
        finally:
            await response.aclose()

    async def embed(self, model: str, texts: list[str]) -> tuple[list[list[float]], int | None]:
        try:
            reply = await self._client.embeddings.create(
                model=model,
                input=texts,
                encoding_format="float",
                extra_headers=self._headers | {"Accept": "application/json"},
            )
            return [row.embedding for row in reply.data], getattr(reply.usage, "prompt_tokens", None)
        except openai.APIStatusError as error:
            raise common.error_from(error.body, error.status_code) from None
        except (openai.OpenAIError, httpx.HTTPError, ValueError, TypeError, AttributeError) as error:
            raise common.unreachable(error) from None

    async def _send(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        try:
            response = await self._client.post(
                path,
                cast_to=httpx2.Response,
                content=msgspec.json.encode(body),
                options={"headers": self._headers, "follow_redirects": False},
                stream=True,
            )
        except openai.APIStatusError as error:
            raise common.error_from(error.body, error.status_code, error.response.headers.get("retry-after")) from None
        except openai.APIConnectionError as error:
            raise common.unreachable(error.__cause__ or error) from None
        except (openai.OpenAIError, httpx.HTTPError) as error:
            raise common.unreachable(error) from None
        return response


def _azure_token_source() -> Callable[[], Awaitable[str]]:
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ModuleNotFoundError:
        raise ModelMisconfigured("Azure without AI_API_KEY needs the package azure-identity.") from None
    current_token = get_bearer_token_provider(DefaultAzureCredential(), AZURE_SCOPE)

    async def token() -> str:
        try:
            return await asyncio.to_thread(current_token)
        except AzureError as error:
            raise ProviderError(f"Azure gave no token: {error}") from None

    return token
