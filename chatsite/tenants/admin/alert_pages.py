"""The alerts on the admin's dashboard."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.jobs import alerts
from chatsite.tenants.models import Alert, Role

REVIEWED_AT_ONCE = 10
LISTED = 50


def alerts_for(request: HttpRequest, tenant_ids: list[int]) -> list[tuple[Alert, bool]]:
    """These tenants' open alerts and the server's, each with whether this user may dismiss it."""
    # With more tenants in view, the review that runs every minute has to do.
    for tenant_id in tenant_ids if len(tenant_ids) <= REVIEWED_AT_ONCE else ():
        alerts.review(tenant_id)
    shown = alerts.open_alerts().filter(Q(tenant=None) | Q(tenant__in=tenant_ids)).select_related("tenant")
    return [
        (alert, bool(alert.tenant) and not alert.is_standing and has_role(request, Role.OWNER, alert))
        for alert in shown.order_by("-began_at")[:LISTED]
    ]


@require_POST
def dismiss(request: HttpRequest, alert_id: int) -> HttpResponse:
    """End an alert at an owner's request. It comes back if the thing fails again."""
    own = Alert.objects.filter(tenant__in=tenants_for(request, Role.OWNER), is_standing=False)
    alert = get_object_or_404(own, pk=alert_id)
    # A page that was opened earlier must not dismiss a failure that has begun since.
    if alert.began_at.isoformat() == request.POST.get("began_at"):
        own.filter(pk=alert.pk, began_at=alert.began_at, ended_at=None).update(ended_at=timezone.now())
    return redirect("admin:index")
