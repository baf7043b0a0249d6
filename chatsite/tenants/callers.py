"""Who is calling: a key in a header, or a browser session."""

from dataclasses import dataclass
from importlib import import_module
from typing import Literal, NamedTuple, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware

from chatsite.tenants import database
from chatsite.tenants.memo import Memo
from chatsite.tenants.models import ApiKey, Customer, Tenant
from chatsite.tenants.problems import Problem, invalid
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.text import is_storable

Credential = Literal["session", "customer", "delegate", "service"]

SESSION_CUSTOMER = "customer"
CUSTOMER_HEADER = "X-Customer-Id"


@dataclass(frozen=True, slots=True)
class Caller:
    tenant: Tenant
    credential: Credential
    named_customer: Customer | None
    key_hint: str = ""

    def __str__(self) -> str:
        means = f"with the {self.credential} key {self.key_hint}…" if self.key_hint else "signed in"
        return f"{self.named_customer}, {means}"

    @property
    def customer(self) -> Customer:
        if self.named_customer is None:
            raise invalid(f"A service key must name the customer in the {CUSTOMER_HEADER} header.")
        return self.named_customer


class _Presented(NamedTuple):
    key: str = ""
    customer_id: str = ""
    session: str = ""


def identify(request: HttpRequest) -> Caller:
    """For sync views. Raises a `Problem` if the caller is unknown."""
    return _checked(request, _look_up(_presented(request)))


async def identify_async(request: HttpRequest) -> Caller:
    presented = _presented(request)
    # A session is read each time: signing out must take effect at once, in every process.
    caller = await (_known_keys.get(presented) if presented.key else database.read(_look_up, presented))
    return _checked(request, caller)


def _presented(request: HttpRequest) -> _Presented:
    meta = request.META
    scheme, _, bearer = meta.get("HTTP_AUTHORIZATION", "").partition(" ")
    key = (bearer if scheme.lower() == "bearer" else "").strip() or meta.get("HTTP_X_API_KEY", "").strip()
    if key:
        # Header bytes arrive as Latin-1, and a customer id is UTF-8.
        customer_id = meta.get("HTTP_X_CUSTOMER_ID", "").encode("latin-1").decode(errors="surrogateescape")
        return _Presented(key, customer_id.strip())
    session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
    if not session.isalnum():
        raise Problem(401, "unauthenticated", "Sign in, or send an API key as a bearer token or in X-Api-Key.")
    return _Presented(session=session)


def _look_up(presented: _Presented) -> Caller | None:
    caller = _by_key(presented) if presented.key else _by_session(presented.session)
    if caller and caller.tenant.is_active and (caller.named_customer is None or caller.named_customer.is_active):
        return caller
    return None


def _by_key(presented: _Presented) -> Caller | None:
    with all_tenants():
        keys = ApiKey.objects.select_related("tenant", "customer")
        key = keys.filter(digest=ApiKey.digest_of(presented.key), revoked_at=None).first()
    if key is None:
        return None
    customer = key.customer
    if key.kind == ApiKey.Kind.SERVICE and presented.customer_id:
        if len(presented.customer_id) > 200 or not is_storable(presented.customer_id):
            raise invalid(f"{CUSTOMER_HEADER} must be UTF-8 text of at most 200 characters.")
        with tenant_scope(key.tenant_id):
            customer, _ = Customer.objects.get_or_create(tenant=key.tenant, external_id=presented.customer_id)
    return Caller(key.tenant, cast(Credential, key.kind), customer, key.hint)


def _by_session(session_key: str) -> Caller | None:
    customer_pk = import_module(settings.SESSION_ENGINE).SessionStore(session_key).get(SESSION_CUSTOMER)
    with all_tenants():
        customer = Customer.objects.select_related("tenant").filter(pk=customer_pk).first()
    return Caller(customer.tenant, "session", customer) if customer else None


class _CsrfCheck(CsrfViewMiddleware):
    def _reject(self, request: HttpRequest, reason: str) -> HttpResponse:
        raise Problem(403, "csrf_failed", f"The request was refused as a possible forgery: {reason}")


_csrf = _CsrfCheck(lambda request: HttpResponse())
_known_keys = Memo(_look_up, reads=[ApiKey, Customer, Tenant])


def _checked(request: HttpRequest, caller: Caller | None) -> Caller:
    if caller is None:
        raise Problem(401, "unauthenticated", "The API key or session is unknown, expired or revoked.")
    if caller.credential == "session":
        _csrf.process_request(request)
        _csrf.process_view(request, _checked, (), {})  # type: ignore[arg-type]
    return caller
