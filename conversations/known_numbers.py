"""The order and tracking numbers that must not be taken for cards' in a conversation."""

import re
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Length

from chatsite.lib import cards
from chatsite.tenants.models import Customer
from conversations.models import Conversation, Message
from orders.models import Order, Shipment
from orders.ownership import owned_by

LATEST_ORDERS = 2000
LATEST_RESULTS = 100

_NUMBER_IN_RESULT = re.compile(r'"(?:order|tracking)_number":"?([^"{}]{13,200})')


def known_numbers(customer: Customer, conversation_id: UUID | None) -> list[str]:
    """The customer's long order and tracking numbers, from stored orders and from the conversation's tool results.

    Needs the tenant's scope.
    """
    orders = Order.objects.filter(owned_by(customer.pk, customer.email))
    orders = orders.alias(number_size=Length("number"), tracking_size=Length("tracking_number"))
    orders = orders.filter(Q(number_size__gte=cards.SHORTEST) | Q(tracking_size__gte=cards.SHORTEST))
    stored = orders.order_by("-pk").values_list("number", "tracking_number")[:LATEST_ORDERS]
    numbers = [number for pair in stored for number in pair]
    parcels = Shipment.objects.filter(owned_by(customer.pk, customer.email, "order__"))
    parcels = parcels.alias(size=Length("tracking_number")).filter(size__gte=cards.SHORTEST)
    numbers += parcels.order_by("-pk").values_list("tracking_number", flat=True)[:LATEST_ORDERS]
    if conversation_id:
        results = Message.objects.filter(conversation=conversation_id, role=Message.Role.TOOL, hearsay=False)
        for result in results.order_by("-id").values_list("text", flat=True)[:LATEST_RESULTS]:
            numbers += _NUMBER_IN_RESULT.findall(result)
    return numbers


def mask_cards_in(conversation: Conversation, text: str) -> str:
    """Mask the card numbers in a customer's or staff member's text. Needs the tenant's scope."""
    return cards.mask_cards(text, lambda: known_numbers(conversation.customer, conversation.pk))
