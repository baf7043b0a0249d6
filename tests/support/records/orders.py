"""Asking for changes to the demo's orders."""

from datetime import timedelta

from django.utils import timezone

from chatsite.tenants.jobs import alerts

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


def standing():
    return " ".join(alerts.open_alerts().values_list("text", flat=True))
