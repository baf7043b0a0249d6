"""Staff see only their own tenants: the whole admin request runs in their scope."""

from collections.abc import Callable
from typing import Any

from csp.constants import SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.decorators import csp_update
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from chatsite.tenants.models import Membership, Role, Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.web.problems import invalid

GetResponse = Callable[[HttpRequest], HttpResponseBase]

# The admin theme's Alpine build evaluates strings, and its templates carry styles.
_ADMIN_POLICY = {
    "script-src": [SELF, UNSAFE_EVAL],
    "style-src": [SELF, UNSAFE_INLINE],
    "img-src": [SELF, "data:"],
}


def is_operator(request: HttpRequest) -> bool:
    return bool(getattr(request.user, "is_superuser", False))


def own_tenants(request: HttpRequest, least: Role = Role.READ_ONLY) -> list[int]:
    """Return the ids of the tenants in which the user has at least this role. Being the operator adds none."""
    return [tenant for tenant, role in getattr(request, "staff_roles", {}).items() if role >= least]


def roles_of(user_id: int | None) -> dict[int, int]:
    """Return the user's role in each active tenant, by the tenant's id."""
    with all_tenants():
        return dict(Membership.objects.filter(user=user_id, tenant__is_active=True).values_list("tenant", "role"))


def has_role(request: HttpRequest, least: Role, row: Any = None) -> bool:
    """Whether the user has at least this role in the row's tenant or, without a row, in any tenant."""
    tenants = own_tenants(request, least)
    if is_operator(request) or row is None:
        return is_operator(request) or bool(tenants)
    return (row.pk if isinstance(row, Tenant) else row.tenant_id) in tenants


def tenants_for(request: HttpRequest, least: Role) -> QuerySet[Tenant]:
    """Return the tenants in which the user has at least this role, or all of them for the operator."""
    tenants = Tenant.objects.filter(is_sandbox=False)
    return tenants if is_operator(request) else tenants.filter(pk__in=own_tenants(request, least))


def admin_middleware(get_response: GetResponse) -> GetResponse:
    """Run each admin request in the scope of the user's tenants, and refuse any URL that holds a NUL."""
    get_admin_response: GetResponse = csp_update(_ADMIN_POLICY)(get_response)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "%00" in request.get_full_path():
            return invalid("The URL holds a NUL character.").response()
        if not request.path_info.startswith("/admin/"):
            return get_response(request)
        if is_operator(request):
            with all_tenants():
                return get_admin_response(request)
        vars(request)["staff_roles"] = roles_of(request.user.pk)
        with tenant_scope(own_tenants(request)):
            return get_admin_response(request)

    return middleware
