"""How many requests wait for staff, for the menu and the dashboard."""

from collections.abc import Collection

from django.http import HttpRequest

from chatsite.tenants.access.staff import tenants_for
from chatsite.tenants.models import Role
from orders.models import OrderRequest
from orders.requests.records import needs_staff


def waiting_in(tenants: Collection[int]) -> int:
    return OrderRequest.objects.filter(needs_staff(), tenant__in=tenants).count()


def for_menu(request: HttpRequest) -> str:
    """The count as text, which is empty for none."""
    tenants = tenants_for(request, Role.READ_ONLY).values_list("pk", flat=True)
    return str(waiting_in(tenants) or "")
