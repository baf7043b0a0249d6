"""A query without a tenant fails. This module is the only way in and out of one."""

from contextlib import AbstractContextManager

from django_scopes import ScopeError, get_scope, scope, scopes_disabled


def tenant_scope(tenant_id: int | list[int]) -> AbstractContextManager[None]:
    """Limit every query and write in the block to this tenant, or these tenants."""
    if tenant_id is None:  # django-scopes would read it as "every tenant".
        raise ScopeError("A tenant is required.")
    entered: AbstractContextManager[None] = scope(tenant=tenant_id)
    return entered


def all_tenants() -> AbstractContextManager[None]:
    """Lift the tenant filter in the block. It is for finding out who a caller is, and for the operator's own work."""
    entered: AbstractContextManager[None] = scopes_disabled()
    return entered


def tenant_in_scope() -> int | None:
    """The tenant, if the scope is that of exactly one."""
    current = get_scope()
    tenant_id = current.get("tenant")
    return tenant_id if isinstance(tenant_id, int) and current.get("_enabled", True) else None


def current_tenant() -> int:
    """Return the id of the tenant in scope. Raises `ScopeError` unless there is exactly one."""
    if not isinstance(tenant_id := get_scope().get("tenant"), int):
        raise ScopeError("This needs the scope of one tenant.")
    return tenant_id


def check_write(tenant_id: int) -> None:
    """Raise `ScopeError` if the tenant is outside the current scope. django-scopes itself filters only reads."""
    current = get_scope()
    allowed = current.get("tenant")
    if current.get("_enabled", True) and tenant_id not in (allowed if isinstance(allowed, list) else [allowed]):
        raise ScopeError(f"A row of tenant {tenant_id} cannot be written outside that tenant's scope.")
