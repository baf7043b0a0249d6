"""How many requests wait for staff, for the menu."""

from django.http import HttpRequest

from chatsite.tenants.access.staff import tenants_for
from chatsite.tenants.models import Role
from orders.models import OrderRequest
from orders.requests.records import needs_staff


def for_menu(request: HttpRequest) -> str:
    """The count as text, which is empty for none."""
    waiting = OrderRequest.objects.filter(needs_staff(), tenant__in=tenants_for(request, Role.READ_ONLY))
    return str(waiting.count() or "")
