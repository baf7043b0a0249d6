"""Asking for changes to the demo's orders."""

from datetime import timedelta

from django.core import mail
from django.utils import timezone

from chatsite.tenants.jobs import alerts
from chatsite.tenants.models import OutgoingMail
from tests.support.clients.api import eventually

ADDRESS = "9 Alder Close, Norwich NR2 4AB"
ADDRESS_FIELDS = {"line1": "9 Alder Close", "city": "Norwich", "postcode": "NR2 4AB"}
ACTIONS = {
    "cancel": ("alice", "Cancel ORD-1002"),
    "address": ("alice", f"Change the address of ORD-1002 to {ADDRESS}"),
    "return": ("bob", "I want to return ORD-2001"),
}


def days_ago(days):
    return timezone.localdate() - timedelta(days)


def confirm(client, text):
    return client.decide(client.ask(text).approval, True)


REQUESTS = "/admin/orders/orderrequest/"
RETURN, CANCEL = ACTIONS["return"][1], ACTIONS["cancel"][1]


def page_of(request):
    return f"{REQUESTS}{request.pk}/change/"


def mails_to(address):
    """Waits for all queued mail to be sent."""
    eventually(lambda: not OutgoingMail.objects.exists())
    return [letter for letter in mail.outbox if letter.to == [address]]


def standing():
    return " ".join(alerts.open_alerts().values_list("text", flat=True))
