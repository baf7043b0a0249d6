"""Asking for a person, and answering from the inbox."""

from websockets.sync.client import connect

from chatsite.tenants.models import Role
from tests.support.clients.staff import admin_client, staff_user

INBOX = "/admin/conversations/handoff/"


def support_client(shop):
    """Signed in as Sam, who has the support role."""
    user = staff_user("sam", shop, role=Role.SUPPORT, first_name="Sam", email="sam@example.com")
    return admin_client(shop.base_url, user)


def act(staff, conversation, action, text=""):
    return staff.post(f"{INBOX}?open={conversation}", data={"do": action, "text": text})


def seen(client, conversation):
    page = client.get(f"/api/conversations/{conversation}/messages").json()
    return [message["notice"] or message["text"] for message in page["results"]]


def ask_for_person(client, conversation=None):
    return client.post("/api/handoffs", json={"conversationId": conversation}).json()["conversationId"]


def socket(client, path, origin):
    headers = {name: client.headers[name] for name in ("Authorization", "Cookie") if name in client.headers}
    return connect(
        f"ws://{client.base_url.netloc.decode()}{path}", origin=origin, additional_headers=headers, proxy=None
    )
