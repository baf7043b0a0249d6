"""The short-lived JWTs with which a shop vouches for a signed-in customer."""

import time
from typing import Any, NamedTuple

import jwt
from django.conf import settings

from chatsite.lib.sealing import UnreadableSecret
from chatsite.lib.text import is_storable
from chatsite.tenants.access import key_sets
from chatsite.tenants.jobs import alerts
from chatsite.tenants.models import TokenIssuer
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.storage.memo import Memo
from chatsite.web.problems import Problem, unavailable

MAX_LENGTH = 8000
MAX_LIFE_SECONDS = 24 * 3600 + 300
PUBLIC_KEY_ALGORITHMS = ("RS256", "PS256", "ES256", "EdDSA")
CLOCK_SKEW_SECONDS = 60

# A numeric `sub` is accepted, and a clock that runs a little fast must not lock customers out.
_CHECKS: Any = {"require": ["iss", "sub", "exp"], "verify_sub": False, "verify_iat": False, "verify_aud": False}


class TokenIdentity(NamedTuple):
    """The customer that a verified token names."""

    tenant_id: int
    customer_id: str
    verified_email: str | None
    """Empty if the token names an address that is not verified, and `None` if it names none."""


def refused(cause: str) -> Problem:
    return Problem(401, "unauthenticated", f"The token was refused: {cause}.")


async def verify(token: str) -> TokenIdentity:
    """Check a token's signature and claims, and say whose it is. Raises a `Problem` if it is refused."""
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
                return _identity_in(issuer, jwt.decode(token, key, [algorithm], _CHECKS, leeway=CLOCK_SKEW_SECONDS))
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
    except jwt.ExpiredSignatureError:
        raise refused("it has expired") from None
    except jwt.ImmatureSignatureError:
        raise refused(f"`nbf` is more than {CLOCK_SKEW_SECONDS} s ahead of this server's clock") from None
    except jwt.MissingRequiredClaimError as error:
        raise refused(f"it has no {error.claim}") from None
    except (jwt.PyJWTError, RecursionError, ValueError, TypeError, OverflowError):
        raise refused("it is malformed") from None
    raise _not_the_shops()


def _not_the_shops() -> Problem:
    return refused("it is not signed by the tenant that `iss` names, with an accepted algorithm")


def _identity_in(issuer: TokenIssuer, claims: dict[str, Any]) -> TokenIdentity:
    subject, email, audience = claims["sub"], claims.get("email"), claims.get("aud", "chatsite")
    if int(claims["exp"]) <= time.time():  # The allowance for clocks does not lengthen a token's life.
        raise jwt.ExpiredSignatureError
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
    return TokenIdentity(issuer.tenant_id, customer_id, None if email is None else address)


def _issuer_named(slug: str) -> TokenIssuer:
    with all_tenants():
        if issuer := TokenIssuer.objects.filter(tenant__slug=slug).first():
            return issuer
    raise _not_the_shops()


_issuers = Memo(_issuer_named, "settings", "credentials")


async def _keys(issuer: TokenIssuer, header: dict[str, Any]) -> list[tuple[Any, str]]:
    """The keys that may have signed a token.

    The issuer's settings decide their kind, so that a public key can never be taken for a shared secret.
    """
    algorithm = header.get("alg", "")
    if algorithm not in (PUBLIC_KEY_ALGORITHMS if issuer.jwks_url else ("HS256",)):
        return []
    keys: list[Any]
    try:
        if issuer.jwks_url:
            keys = await key_sets.keys_for(issuer.jwks_url, header.get("kid"), algorithm)
        else:
            keys = issuer.accepted_secrets
    except key_sets.KeysUnavailable as error:
        raise _cannot_sign_in(issuer, f"The JWKS URL cannot be read: {error}.") from None
    except UnreadableSecret:
        raise _cannot_sign_in(issuer, "The signing secret was encrypted under another SECRET_KEY.") from None
    alerts.working(issuer.tenant_id, "sign-in")
    return [(key, algorithm) for key in keys]


def _cannot_sign_in(issuer: TokenIssuer, cause: str) -> Problem:
    text = f"Customers cannot be signed in to the chat. {cause}"
    alerts.failing(issuer.tenant_id, "sign-in", text, "admin:tenants_tokenissuer_changelist")
    return unavailable()
