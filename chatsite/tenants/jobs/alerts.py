"""Whatever is stopping or degrading a tenant's service. The dashboard lists it, and `mail` tells the owners.

Code that meets a failure calls `failing`, and `working` once the same thing succeeds. What can be read from the
settings alone is a `standing_check`.
"""

import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.runtime.lifecycle import Timer
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Alert, Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope

logger = logging.getLogger(__name__)

SAVE_SECONDS = 1
FORGOTTEN_AFTER = timedelta(days=7)
"""How long an alert lasts without a new report. What failed may have been deleted, and so never succeed again."""
LONGEST_TEXT = 600

raised = Signal()
"""Sent with `alert` each time that an open alert is saved, inside that transaction."""


class Finding(NamedTuple):
    """One thing that is failing, as an alert shows it."""

    key: str
    """Names the thing that is failing, such as `model:12`."""
    text: str
    """The cause and what to do about it, with no customer's words and no secret."""
    page: str = ""
    """The name of the admin page where it is put right."""


Check = Callable[[], Iterable[Finding]]
Subject = tuple[int | None, str]

_checks: list[Check] = []
# Reports wait here for the timer, so that a turn never waits for one. `None` means that the thing works.
_unsaved: dict[Subject, Finding | None] = {}
_open: set[Subject] = set()


def failing(tenant_id: int | None, key: str, text: str, page: str = "") -> None:
    """Report a failure. It never blocks, so any thread or the event loop may call it.

    With no tenant, the failure is the whole server's and shows on every dashboard.
    """
    _unsaved[tenant_id, key] = Finding(key, text, page)


def working(tenant_id: int | None, key: str) -> None:
    """End the alert with this key, if there is one. It is cheap enough to call after every success."""
    if (tenant_id, key) in _open or (tenant_id, key) in _unsaved:
        _unsaved[tenant_id, key] = None


def end(tenant_id: int, *keys: str) -> None:
    """End these alerts, as after a change of settings. It writes at once, so it also works in a management command."""
    for key in keys:
        working(tenant_id, key)
    open_alerts().filter(tenant=tenant_id, key__in=keys).update(ended_at=timezone.now())


def is_failing(tenant_id: int | None, key: str) -> bool:
    """Whether the alert is open, by what every server process had reported a second ago."""
    return (tenant_id, key) in _open


def standing_check(check: Check) -> Check:
    """Register a function that finds faults in the settings of the tenant in scope. It runs every minute."""
    _checks.append(check)
    return check


def review(tenant_id: int) -> None:
    """Bring one tenant's standing alerts up to date. It writes only when something has changed."""
    found: dict[str, Finding] = {}
    is_complete = True
    with tenant_scope(tenant_id):
        for check in _checks:
            try:
                found |= {finding.key: finding for finding in check()}
            except Exception:  # It must not take down the dashboard, or the review of other tenants.
                logger.exception("The settings of tenant %s could not be checked.", tenant_id)
                is_complete = False
        stored = Alert.objects.filter(is_standing=True, ended_at=None)
        shown = dict(stored.values_list("key", "text"))
        if is_complete and (ended := shown.keys() - found.keys()):
            stored.filter(key__in=ended).update(ended_at=timezone.now())
    for key, finding in found.items():
        if shown.get(key) != _shown_text(finding):
            _save(tenant_id, finding, is_standing=True)


def open_alerts() -> QuerySet[Alert]:
    """The open alerts of every tenant, and the server's own."""
    with all_tenants():
        return Alert.objects.filter(ended_at=None)


@task("review_alerts", every=timedelta(minutes=1), at_start=True)
def _review_all() -> None:
    for tenant_id in Tenant.objects.filter(is_active=True).values_list("pk", flat=True):
        review(tenant_id)
    long_ago = timezone.now() - FORGOTTEN_AFTER
    Alert.objects.filter(is_standing=False, seen_at__lt=long_ago).delete()
    _raise_unmailed()


def _raise_unmailed() -> None:
    """Send `raised` again for the alerts that were not mailed, as when there was no address or mail was down."""
    unmailed = open_alerts().filter(tenant__is_active=True).exclude(mailed_at__gte=F("began_at"))
    for alert_id in list(unmailed.values_list("pk", flat=True)):
        with transaction.atomic():
            if alert := open_alerts().select_for_update().filter(pk=alert_id).first():
                raised.send(None, alert=alert)


async def _exchange() -> None:
    """Save this process's reports, and learn of the others'."""
    global _open
    for subject in list(_unsaved):
        finding = _unsaved[subject]
        _open.add(subject)  # So that a success during the write is not overlooked.
        await database.write(_apply, subject, finding)
        if _unsaved.get(subject) is finding:
            _unsaved.pop(subject, None)
    _open = await database.read(set, open_alerts().values_list("tenant", "key"))


def _apply(subject: Subject, finding: Finding | None) -> None:
    tenant_id, key = subject
    if finding is None:
        open_alerts().filter(tenant=tenant_id, key=key).update(ended_at=timezone.now())
    else:
        _save(tenant_id, finding, is_standing=False)


def _save(tenant_id: int | None, finding: Finding, *, is_standing: bool) -> None:
    with all_tenants(), transaction.atomic():
        tenant = Tenant.objects.filter(pk=tenant_id, is_sandbox=False).first() if tenant_id else None
        if tenant_id and not tenant:
            return
        alert, _ = Alert.objects.select_for_update().get_or_create(tenant=tenant, key=finding.key)
        alert.text, alert.page, alert.is_standing = _shown_text(finding), finding.page, is_standing
        alert.seen_at = timezone.now()
        if alert.ended_at:
            alert.began_at, alert.ended_at = alert.seen_at, None
        alert.save()
        raised.send(None, alert=alert)


def _shown_text(finding: Finding) -> str:
    return storable(finding.text[:LONGEST_TEXT])


timer = Timer(SAVE_SECONDS, _exchange)
