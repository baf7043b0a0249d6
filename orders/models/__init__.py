"""The tables for orders, their items and requests, and a shop's rules and connector."""

from orders.models.orders import Order, OrderItem, OrderRequest
from orders.models.settings import Connector, ShopRules

__all__ = ["Connector", "Order", "OrderItem", "OrderRequest", "ShopRules"]
