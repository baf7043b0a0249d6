"""The mail that tells a customer how their request has ended."""

from typing import NamedTuple

from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Storefront
from chatsite.tenants.scope import tenant_scope
from conversations import strings
from conversations.models import Handoff, RequestEnding
from orders.models import OrderRequest
from orders.requests.records import stored_order_of


class Recipient(NamedTuple):
    address: str
    is_verified: bool
    """Any other address may be a stranger's, so it is sent nothing that the customer or staff wrote."""


def recipient_of(request: OrderRequest) -> Recipient | None:
    """The verified address, or else the one left for staff's replies, or else the one on the customer's order."""
    customer = request.customer
    if not customer.is_active or request.tenant.is_sandbox:
        return None
    if customer.email:
        return Recipient(customer.email, is_verified=True)
    handoffs = Handoff.objects.filter(conversation=request.conversation_id).order_by("-pk")
    address = handoffs.values_list("contact_email", flat=True).first()
    address = address or stored_order_of(request).filter(customer=customer).values_list("email", flat=True).first()
    return Recipient(address, is_verified=False) if address else None


def send(request: OrderRequest, ending: RequestEnding, language: str) -> None:
    if (recipient := recipient_of(request)) is None:
        return
    with tenant_scope(request.tenant_id):
        texts = strings.in_language(language, Storefront.objects.first() or Storefront(tenant=request.tenant))
        if not recipient.is_verified:
            ending = RequestEnding(state=ending.state, action=ending.action, order_number=ending.order_number)
        subject = texts["request_mail_subject"].replace("{request}", ending.name_in(texts))
        closing = texts["request_mail_closing" if recipient.is_verified else "request_mail_details"]
        notice = ending.notice_in(texts).replace("\n", "\n\n", 2)
        mail.send([recipient.address], subject, f"{notice}\n\n{closing}\n", request.customer_id)
