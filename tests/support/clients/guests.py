"""Verifying a guest's address with a mailed code."""

import re

from django.core import mail

from tests.support.clients.api import Client, eventually


def mailed_code(guest, address):
    mail.outbox.clear()
    assert guest.post("/api/guests/code", json={"email": address}).status_code == 204
    (message,) = eventually(lambda: mail.outbox)
    assert message.to == [address.lower()]
    return re.search(r"\d{6}", message.body)[0]


def verified(guest, address):
    response = guest.put("/api/guests/code", json={"code": mailed_code(guest, address)})
    return Client(guest.base_url, response.json()["token"])
