"""The public keys that a shop publishes at a JWKS URL, fetched when needed and remembered."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
import jwt
import msgspec

from chatsite.web import outbound

logger = logging.getLogger(__name__)

FRESH_SECONDS, RETRY_SECONDS, STALE_SECONDS = 300, 10, 3600
FETCH_SECONDS = 5
MAX_BYTES = 500_000
MAX_KEYS_TRIED = 20


class KeysUnavailable(Exception):
    """The shop's keys cannot be fetched. The message gives the cause, for the shop's owner."""


class _Document(msgspec.Struct):
    keys: list[dict[str, Any]]


@dataclass
class _KeySet:
    url: str
    keys: list[dict[str, Any]] = field(default_factory=list)
    fault: str = ""
    fetched_at: float = -STALE_SECONDS
    tried_at: float = -STALE_SECONDS
    fetching: asyncio.Task[None] | None = None

    async def find(self, key_id: str | None) -> list[dict[str, Any]]:
        """The keys with this id, fetched again if they are old or the id is unknown.

        Anyone can send an unknown id, so fetches are spaced out.
        """
        now, is_known = time.monotonic(), bool(self._named(key_id))
        if (not is_known or now - self.fetched_at > FRESH_SECONDS) and now - self.tried_at > RETRY_SECONDS:
            self.tried_at, self.fetching = now, asyncio.create_task(self._fetch())
        if self.fetching and not self.fetching.done():
            await asyncio.wait([self.fetching])
        if time.monotonic() - self.fetched_at > STALE_SECONDS:
            raise KeysUnavailable(self.fault)
        return self._named(key_id)

    def _named(self, key_id: str | None) -> list[dict[str, Any]]:
        return [key for key in self.keys if key_id in (None, key.get("kid"))]

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                response = await outbound.Client().get(self.url)
            response.raise_for_status()
            if len(response.content) > MAX_BYTES:
                raise ValueError(f"over {MAX_BYTES:,} bytes")
            self.keys = msgspec.json.decode(response.content, type=_Document).keys
            self.fetched_at = time.monotonic()
            return
        except TimeoutError:
            self.fault = f"it gave no answer within {FETCH_SECONDS} s"
        except httpx.HTTPStatusError as error:
            self.fault = f"it answered with status {error.response.status_code}"
        except httpx.HTTPError as error:
            self.fault = f"it cannot be reached ({error})"
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            self.fault = f"its answer is not a key set ({error})"
        logger.warning("The keys at %s could not be read: %s", self.url, self.fault)


_key_sets: dict[str, _KeySet] = {}


async def keys_for(url: str, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
    """The keys that may have made a signature. One that names no `alg` serves any algorithm that fits its type."""
    usable = []
    for key in (await _key_sets.setdefault(url, _KeySet(url)).find(key_id))[:MAX_KEYS_TRIED]:
        if key.get("alg", algorithm) == algorithm and key.get("use", "sig") == "sig":
            with suppress(jwt.PyJWTError):
                usable.append(jwt.PyJWK(key, algorithm))
    return usable
