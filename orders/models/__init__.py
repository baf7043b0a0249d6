"""The tables for orders, requests and the catalogue, and a shop's rules and connector."""

from orders.models.files import FileMapping
from orders.models.orders import Order, OrderItem, Refund, Shipment
from orders.models.products import Product, Variant
from orders.models.requests import OrderRequest
from orders.models.settings import Connector, ShopRules

__all__ = [
    "Connector",
    "FileMapping",
    "Order",
    "OrderItem",
    "OrderRequest",
    "Product",
    "Refund",
    "Shipment",
    "ShopRules",
    "Variant",
]
