"""Who is calling: a key, a shop's token or a guest's in a header, or a browser session."""

from dataclasses import dataclass
from importlib import import_module
from typing import Literal, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware

from chatsite.lib.text import is_storable
from chatsite.runtime import database
from chatsite.tenants.access import guests, tokens
from chatsite.tenants.access.storefronts import admits_guests, storefronts
from chatsite.tenants.models import ApiKey, Customer, Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.storage.memo import Memo
from chatsite.web.problems import Problem, invalid

Credential = Literal["session", "customer", "delegate", "service", "token", "guest"]

SESSION_CUSTOMER = "customer"
CUSTOMER_HEADER = "X-Customer-Id"
CALLER_IN_SCOPE = "chatsite.caller"
"""Where the ASGI layers find who a request turned out to be from."""

_MEANS = {"session": "signed in", "token": "signed in by the shop", "guest": "verified by e-mail"}


@dataclass(frozen=True, slots=True)
class Caller:
    """Who made a request, and with which kind of credential. Only a service key may name no customer."""

    tenant: Tenant
    credential: Credential
    named_customer: Customer | None
    key_hint: str = ""

    def __str__(self) -> str:
        means = _MEANS.get(self.credential) or f"with the {self.credential} key {self.key_hint}…"
        return f"{self.named_customer}, {means}"

    @property
    def delegate(self) -> str:
        """The start of the delegate key, or an empty string for any other credential."""
        return self.key_hint if self.credential == "delegate" else ""

    @property
    def customer(self) -> Customer:
        """The customer that the request is for. Raises a `Problem` if a service key named none."""
        if self.named_customer is None:
            raise invalid(f"A service key must name the customer in the {CUSTOMER_HEADER} header.")
        return self.named_customer


async def identify(request: HttpRequest) -> Caller:
    """Authenticate a request by its key, token or session. Raises a `Problem` if the caller is unknown."""
    caller = await _by_request(request)
    getattr(request, "scope", {})[CALLER_IN_SCOPE] = caller
    return caller


async def _by_request(request: HttpRequest) -> Caller:
    meta = request.META
    scheme, _, bearer = meta.get("HTTP_AUTHORIZATION", "").partition(" ")
    if secret := (bearer if scheme.lower() == "bearer" else "").strip() or meta.get("HTTP_X_API_KEY", "").strip():
        # Header bytes arrive as Latin-1, and a customer id is UTF-8.
        customer_id = meta.get("HTTP_X_CUSTOMER_ID", "").encode("latin-1").decode(errors="surrogateescape")
        caller = await by_secret(secret, customer_id.strip())
        if caller.credential == "guest" and not admits_guests(await storefronts.get(caller.tenant.slug), request):
            raise _unknown()
        return caller
    caller = await by_session(request.COOKIES.get(settings.SESSION_COOKIE_NAME, ""))
    _csrf.process_request(request)
    if _csrf.process_view(request, identify, (), {}) is not None:  # type: ignore[arg-type]
        detail = "The request was refused as a possible forgery: its CSRF token or its origin is missing or wrong."
        raise Problem(403, "csrf_failed", detail)
    return caller


async def by_secret(secret: str, customer_id: str = "") -> Caller:
    """Authenticate a guest's token, a shop's token or an API key. `customer_id` counts only with a service key."""
    if secret.startswith(guests.PREFIX):
        if (holder := guests.read_token(secret)) is None:
            raise _unknown()
        caller = await _guests.get(holder)
        if not (await storefronts.get(caller.tenant.slug)).allows_guests:
            raise _unknown()
        return caller
    if secret.count(".") == 2:
        return await _token_holders.get(await tokens.verify(secret))
    return await _keys.get((ApiKey.digest_of(secret), customer_id))


async def by_session(session_key: str) -> Caller:
    """The caller of a browser session. It is never cached, so that signing out takes effect at once everywhere."""
    if not session_key.isalnum():
        raise Problem(401, "unauthenticated", "Sign in, or send an API key as a bearer token or in X-Api-Key.")
    return await database.read(_session_holder, session_key)


def _key_holder(presented: tuple[str, str]) -> Caller:
    digest, customer_id = presented
    with all_tenants():
        key = ApiKey.objects.select_related("tenant", "customer").filter(digest=digest, revoked_at=None).first()
    if key is None:
        raise _unknown()
    customer = key.customer
    if key.kind == ApiKey.Kind.SERVICE and customer_id:
        if len(customer_id) > 200 or not is_storable(customer_id):
            raise invalid(f"{CUSTOMER_HEADER} must be UTF-8 text of at most 200 characters.")
        with tenant_scope(key.tenant_id):
            customer, _ = Customer.objects.get_or_create(tenant=key.tenant, external_id=customer_id)
    return _active(Caller(key.tenant, cast(Credential, key.kind), customer, key.hint))


def _token_holder(identity: tokens.TokenIdentity) -> Caller:
    tenant_id, customer_id, email = identity
    with tenant_scope(tenant_id):
        customers = Customer.objects.select_related("tenant")
        customer, _ = customers.get_or_create({"email": email or ""}, tenant_id=tenant_id, external_id=customer_id)
        if email is not None and customer.email != email:
            customer.email = email
            customer.save(update_fields=["email"])
        return _acting_as(customer, "token")


def _guest_holder(holder: tuple[int, str, str]) -> Caller:
    with all_tenants():
        return _acting_as(guests.holder_of(*holder), "guest")


def _session_holder(session_key: str) -> Caller:
    customer_pk = import_module(settings.SESSION_ENGINE).SessionStore(session_key).get(SESSION_CUSTOMER)
    with all_tenants():
        return _acting_as(Customer.objects.select_related("tenant").filter(pk=customer_pk).first(), "session")


def _acting_as(customer: Customer | None, credential: Credential) -> Caller:
    if customer is None:
        raise _unknown()
    return _active(Caller(customer.tenant, credential, customer))


def _active(caller: Caller) -> Caller:
    if not caller.tenant.is_active or caller.named_customer and not caller.named_customer.is_active:
        raise _unknown()
    return caller


def _unknown() -> Problem:
    return Problem(401, "unauthenticated", "The API key or session is unknown, expired or revoked.")


_csrf = CsrfViewMiddleware(lambda request: HttpResponse())
_keys = Memo(_key_holder, "credentials")
_token_holders = Memo(_token_holder, "credentials")
_guests = Memo(_guest_holder, "credentials")
