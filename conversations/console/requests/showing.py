"""What the pages show of a request and of its order."""

from typing import Any

from django.utils.safestring import SafeString

from agents.core import Refusal
from chatsite.tenants.admin.base import status_label
from chatsite.tenants.jobs import mail
from chatsite.tenants.scope import tenant_scope
from conversations.console.shops import shop_of
from conversations.console.transcripts import transcript_of
from conversations.models import Conversation
from conversations.requests.customer_mail import recipient_of
from orders.calculations.situation import Situation
from orders.models import OrderRequest
from orders.requests import records
from orders.requests.action import action_of, kinds
from orders.requests.developments import Review
from orders.shops.connected import ConnectedShop

SHOWN_MESSAGES, SHOWN_REQUESTS = 200, 20

_TONES = {"open": "warning", "sending": "info", "accepted": "info", "unknown": "danger", "done": "success"}


def title_of(row: OrderRequest) -> str:
    return str(kinds[row.kind].heading(row.order_number)) if row.kind in kinds else str(row)


def label_of(row: OrderRequest) -> SafeString:
    return status_label("Being sent" if row.state == "sending" else row.get_status_display(), _TONES.get(row.state))


def page_of(row: OrderRequest, review: Review) -> dict[str, Any]:
    """The context of `admin/requests/page.html`, apart from its form."""
    others = records.on_same_order(row).exclude(pk=row.pk).reverse()[:SHOWN_REQUESTS]
    context = {
        "title": title_of(row),
        "row": row,
        "label": label_of(row),
        "action": action_of(row) if row.kind in kinds else None,
        "review": review,
        "others": [(other, title_of(other), label_of(other)) for other in others],
        "recipient": recipient_of(row) if mail.is_available(row.tenant) else None,
    }
    conversations = Conversation.objects.select_related("customer", "agent")
    if row.conversation_id and (conversation := conversations.filter(pk=row.conversation_id).first()):
        context |= transcript_of(conversation, SHOWN_MESSAGES)
    return context


async def from_connector(row: OrderRequest) -> Situation:
    """The request's order, as its customer would be given it. Raises a `Refusal`."""
    with tenant_scope(row.tenant_id):
        shop = await shop_of(row.tenant, row.customer)
        if not isinstance(shop, ConnectedShop):
            raise Refusal("no_connector", "The connector is no longer in use.")
        return await shop.read(row.order_number)
