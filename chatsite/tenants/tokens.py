"""The short-lived JWTs with which a shop vouches for a signed-in customer."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx
import jwt
from django.conf import settings

from chatsite.tenants import outbound
from chatsite.tenants.memo import Memo
from chatsite.tenants.models import TokenIssuer
from chatsite.tenants.problems import Problem, unavailable
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.sealing import UnreadableSecret
from chatsite.tenants.text import is_storable

logger = logging.getLogger(__name__)

MAX_LENGTH = 8000
MAX_LIFE_SECONDS = 24 * 3600 + 300
PUBLIC_KEY_ALGORITHMS = ("RS256", "PS256", "ES256", "EdDSA")
KEYS_FRESH_SECONDS, KEYS_RETRY_SECONDS, KEYS_STALE_SECONDS = 300, 10, 3600

# A numeric `sub` is accepted, and a clock that runs a little fast must not lock customers out.
_CHECKS: Any = {"require": ["iss", "sub", "exp"], "verify_sub": False, "verify_iat": False, "verify_aud": False}


class Vouched(NamedTuple):
    tenant_id: int
    customer_id: str
    verified_email: str | None
    """Empty if the token names an address that is not verified, and `None` if it names none."""


def refused(cause: str) -> Problem:
    return Problem(401, "unauthenticated", f"The token was refused: {cause}.")


async def verify(token: str) -> Vouched:
    try:
        if len(token) > MAX_LENGTH:
            raise refused("it is too long")
        header, slug = (
            jwt.get_unverified_header(token),
            jwt.decode(token, options={"verify_signature": False}).get("iss"),
        )
        issuer = await _issuers.get(slug if isinstance(slug, str) and is_storable(slug) else "")
        for key, algorithm in await _keys(issuer, header):
            try:
                return _vouched(issuer, jwt.decode(token, key, [algorithm], _CHECKS))
            except jwt.InvalidSignatureError:
                continue
    except jwt.ExpiredSignatureError:
        raise refused("it has expired") from None
    except jwt.MissingRequiredClaimError as error:
        raise refused(f"it has no {error.claim}") from None
    except (jwt.PyJWTError, RecursionError, ValueError, TypeError, OverflowError):
        raise refused("it is malformed or not yet valid") from None
    raise _not_the_shops()


def _not_the_shops() -> Problem:
    return refused("it is not signed by the tenant that `iss` names, with an accepted algorithm")


def _vouched(issuer: TokenIssuer, claims: dict[str, Any]) -> Vouched:
    subject, email, audience = claims["sub"], claims.get("email"), claims.get("aud", "chatsite")
    if int(claims["exp"]) > time.time() + MAX_LIFE_SECONDS:
        raise refused("`exp` is more than 24 hours away")
    if not {"chatsite", settings.PUBLIC_URL or "chatsite"} & set(
        audience if isinstance(audience, list) else [audience]
    ):
        raise refused("`aud` names another service")
    # 0 is what shops write for a guest, and all guests would be one customer.
    customer_id = str(subject).strip() if type(subject) in (str, int) else ""
    if customer_id in ("", "0") or len(customer_id) > 200 or not is_storable(customer_id):
        raise refused("`sub` must be the customer's id, of 1 to 200 characters")
    is_verified = claims.get("email_verified") is True and isinstance(email, str) and "@" in email
    address = str(email).strip().lower() if is_verified else ""
    address = address if len(address) <= 254 and is_storable(address) else ""
    return Vouched(issuer.tenant_id, customer_id, None if email is None else address)


def _issuer_named(slug: str) -> TokenIssuer:
    with all_tenants():
        if issuer := TokenIssuer.objects.filter(tenant__slug=slug).first():
            return issuer
    raise _not_the_shops()


_issuers = Memo(_issuer_named, "settings", "credentials")


async def _keys(issuer: TokenIssuer, header: dict[str, Any]) -> list[tuple[Any, str]]:
    """The issuer's settings decide the kind of key, so a public key can never be taken for a secret."""
    algorithm = header.get("alg")
    if issuer.jwks_url:
        if algorithm not in PUBLIC_KEY_ALGORITHMS:
            return []
        keys = await _key_sets.setdefault(issuer.jwks_url, _KeySet(issuer.jwks_url)).find(header.get("kid"))
        return [(key, algorithm) for key in keys if key.algorithm_name == algorithm]
    try:
        return [(secret, "HS256") for secret in issuer.accepted_secrets if algorithm == "HS256"]
    except UnreadableSecret as error:
        logger.error("The sign-in secret of tenant %s: %s", issuer.tenant_id, error)
        raise unavailable() from None


@dataclass
class _KeySet:
    url: str
    keys: list[jwt.PyJWK] = field(default_factory=list)
    fetched_at: float = -KEYS_STALE_SECONDS
    tried_at: float = -KEYS_STALE_SECONDS
    fetching: asyncio.Task[None] | None = None

    async def find(self, key_id: str | None) -> list[jwt.PyJWK]:
        """An unknown id may be a new key, but anyone can send one, so fetches are spaced out."""
        now, is_known = time.monotonic(), bool(self._named(key_id))
        if (not is_known or now - self.fetched_at > KEYS_FRESH_SECONDS) and now - self.tried_at > KEYS_RETRY_SECONDS:
            self.tried_at, self.fetching = now, asyncio.create_task(self._fetch())
        if self.fetching and not self.fetching.done():
            await asyncio.wait([self.fetching])
        if time.monotonic() - self.fetched_at > KEYS_STALE_SECONDS:
            raise unavailable()
        return self._named(key_id)

    def _named(self, key_id: str | None) -> list[jwt.PyJWK]:
        return [key for key in self.keys[:20] if key_id in (None, key.key_id)]

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(5):
                response = await outbound.Client().get(self.url)
            self.keys = jwt.PyJWKSet.from_dict(response.raise_for_status().json()).keys
            self.fetched_at = time.monotonic()
        except (httpx.HTTPError, TimeoutError, ValueError, TypeError, AttributeError, jwt.PyJWTError) as error:
            logger.warning("The keys at %s could not be read: %r", self.url, error)


_key_sets: dict[str, _KeySet] = {}
