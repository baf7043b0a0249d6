"""Mail goes through the task queue, so no request waits for a mail server."""

from collections.abc import Iterable

from django.core.mail import send_mail
from django.db import connections

from chatsite.tenants.models import Membership, OutgoingMail, Role
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.tasks import queue


def send(addresses: Iterable[str], subject: str, body: str, customer_id: int | None = None) -> None:
    """Needs the tenant's scope."""
    for address in addresses:
        fields = {"address": address, "subject": " ".join(subject.split()), "body": body}
        _deliver(OutgoingMail.objects.create(tenant_id=current_tenant(), customer_id=customer_id, **fields).pk)


def staff_addresses(least: Role) -> list[str]:
    members = Membership.objects.filter(role__gte=least, user__is_active=True).exclude(user__email="")
    return list(members.values_list("user__email", flat=True))


@queue.task(name="deliver_mail", retries=8, retry_delay=10, retry_backoff=2)
def _deliver(mail_id: int) -> None:
    if mail := OutgoingMail.objects.filter(pk=mail_id).first():
        connections.close_all()
        try:
            send_mail(mail.subject, mail.body, None, [mail.address])
        except OSError as error:  # Its text may name the recipient, and would be logged.
            raise OSError(f"The mail was not accepted: {type(error).__name__} {error.errno or ''}") from None
        mail.delete()
