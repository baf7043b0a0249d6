"""Sending mail. It goes through the job queue, so no request waits for a mail server."""

import smtplib
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db import connections
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from chatsite.tenants.jobs import alerts, mail_server
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Alert, Membership, OutgoingMail, Role, Tenant
from chatsite.tenants.scope import current_tenant, tenant_scope
from chatsite.web.site import site_url

LATE_AFTER = timedelta(minutes=2)
GIVEN_UP_AFTER = timedelta(days=1)
ALERT_MAILS_APART = timedelta(days=1)
_DELAYED, _UNDELIVERED = "mail:delayed", "mail:undelivered"
_ADDRESS_REFUSED = "the mail server refused the address"
_PRINTING_BACKEND = "django.core.mail.backends.console.EmailBackend"


def is_set_up() -> bool:
    return bool(settings.EMAIL_URL) or settings.EMAIL_BACKEND != _PRINTING_BACKEND


def works() -> bool:
    """Return whether mail is set up, and the server passed its last test."""
    return is_set_up() and not mail_server.is_failing()


def is_available(tenant: Tenant) -> bool:
    """Whether this tenant's customers may be offered or promised mail. The demo's is printed if it cannot be sent."""
    return works() if is_set_up() else tenant.is_the_demo


def send(addresses: Iterable[str], subject: str, body: str, customer_id: int | None = None) -> bool:
    """Queue a mail to each address, in the tenant's scope. Return whether any was queued."""
    queued = _store(addresses, subject, body, customer_id)
    for mail in queued:
        _deliver_mail(mail.pk)
    return bool(queued)


def send_code(address: str, subject: str, body: str, customer_id: int) -> None:
    """Like `send`, but ahead of all other jobs, and given up once the code would have expired."""
    for mail in _store([address], subject, body, customer_id):
        _deliver_code(mail.pk)


def staff_addresses(least: Role) -> list[str]:
    members = Membership.objects.filter(role__gte=least, user__is_active=True).exclude(user__email="")
    return list(members.values_list("user__email", flat=True))


def _store(addresses: Iterable[str], subject: str, body: str, customer_id: int | None) -> list[OutgoingMail]:
    if not is_set_up() and not Tenant.objects.get().is_the_demo:
        return []  # It would only be printed, and no erasure reaches a log.
    fields = {"subject": " ".join(subject.split()), "body": body, "customer_id": customer_id}
    return [OutgoingMail.objects.create(tenant_id=current_tenant(), address=to, **fields) for to in addresses]


@receiver(alerts.raised)
def _tell_owners(alert: Alert, **signal: Any) -> None:
    """Mail the owners once when an alert begins, and at most daily if it keeps ending and beginning again."""
    now = timezone.now()
    if not alert.tenant or alert.mailed_at and alert.mailed_at >= min(alert.began_at, now - ALERT_MAILS_APART):
        return
    with tenant_scope(alert.tenant.pk):
        operators = User.objects.filter(is_superuser=True, is_active=True).exclude(email="")
        addresses = staff_addresses(Role.OWNER) or operators.values_list("email", flat=True)
        body = f"{alert.text}\n\n{site_url(reverse(alert.page or 'admin:index'))}\n"
        if send(addresses, f"{alert.tenant}: the support chat needs attention", body):
            alert.mailed_at = now
            alert.save(update_fields=["mailed_at"])


@task("deliver_mail", retries=200, retry_delay=10, longest_retry_delay=timedelta(minutes=10))
def _deliver_mail(mail_id: int) -> None:
    if (mail := OutgoingMail.objects.filter(pk=mail_id).first()) is None:
        return
    if mail.created_at < timezone.now() - GIVEN_UP_AFTER:
        _report_undelivered(mail, "it could not be sent for a day")
    elif refusal := _hand_over(mail):
        _report_undelivered(mail, refusal)
    mail.delete()


@task("deliver_code", retries=6, retry_delay=5, is_urgent=True)
def _deliver_code(mail_id: int) -> None:
    """Send a sign-in code. Anyone can ask for one for any address, so a refused address alerts nobody."""
    if mail := OutgoingMail.objects.filter(pk=mail_id).first():
        refusal = _hand_over(mail)
        if refusal and refusal != _ADDRESS_REFUSED:
            alerts.failing(mail.tenant_id, _UNDELIVERED, f"A sign-in code was not delivered by mail: {refusal}.")
        mail.delete()


@task("check_mail", every=timedelta(minutes=2), at_start=True)
def _check_server() -> None:
    """Test the mail server regularly, so that a fault and its end are noticed even while no mail is sent."""
    mail_server.passes_test()


def _hand_over(mail: OutgoingMail) -> str:
    """Send a mail. Returns the cause if it is refused for good, and raises if it is worth trying again."""
    connections.close_all()
    try:
        send_mail(mail.subject, mail.body, None, [mail.address])
    except (OSError, ValueError) as error:
        cause = mail_server.cause_of(error)
        if not mail_server.is_failing() and mail_server.passes_test():
            if refusal := _lasting_refusal(error):
                return refusal
            is_late = mail.created_at < timezone.now() - LATE_AFTER
            if is_late and not isinstance(error, smtplib.SMTPRecipientsRefused):  # That may be a mistyped address.
                alerts.failing(mail.tenant_id, _DELAYED, f"Mail is delayed: {cause}. It is being tried again.")
        raise OSError(f"The mail was not accepted: {cause}.") from None
    alerts.working(mail.tenant_id, _DELAYED)
    if mail_server.is_failing():
        mail_server.passes_test()
    return ""


def _lasting_refusal(error: OSError | ValueError) -> str:
    match error:
        case smtplib.SMTPRecipientsRefused() if all(code >= 500 for code, _ in error.recipients.values()):
            return _ADDRESS_REFUSED
        case smtplib.SMTPDataError() if error.smtp_code >= 500:
            return f"the mail server refused the message, with code {error.smtp_code}"
        case OSError():  # A certificate's error is a ValueError too.
            return ""
    return _ADDRESS_REFUSED  # It cannot be written in a mail's envelope.


def _report_undelivered(mail: OutgoingMail, cause: str) -> None:
    what = "A reply to a customer" if mail.customer_id else f"A notification to {mail.address}"
    alerts.failing(mail.tenant_id, _UNDELIVERED, f"{what} was not delivered by mail: {cause}.")
