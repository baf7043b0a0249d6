"""Declares this app's personal data, for export, erasure and retention."""

from django.db.models import Q

from chatsite.tenants import privacy
from chatsite.tenants.models import Customer
from chatsite.tenants.privacy import people
from orders.models import (
    Connector,
    FileMapping,
    Order,
    OrderItem,
    OrderRequest,
    Product,
    Refund,
    Shipment,
    ShopRules,
    Variant,
)
from orders.ownership import owned_by


def _orders(customer: Customer) -> Q:
    return owned_by(customer.pk, customer.email)


def _parts(customer: Customer) -> Q:
    return owned_by(customer.pk, customer.email, "order__")


def _requests(customer: Customer) -> Q:
    """The customer's requests, including any on their orders that they made as a guest."""
    return Q(customer=customer.pk) | owned_by(customer.pk, customer.email, "order__")


privacy.register(OrderRequest, _requests, expired=lambda cutoff: Q(closed_at__lt=cutoff), logins=["closed_by"])
privacy.register(OrderItem, _parts)
privacy.register(Shipment, _parts)
privacy.register(Refund, _parts)
privacy.register(Order, _orders)
people.register_address(Order, "email", customer="customer", kind="order", name="number")
privacy.impersonal(Connector, FileMapping, ShopRules, Product, Variant)
