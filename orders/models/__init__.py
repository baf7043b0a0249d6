from orders.models.orders import Order, OrderItem, OrderRequest
from orders.models.settings import Connector, ShopRules

__all__ = ["Connector", "Order", "OrderItem", "OrderRequest", "ShopRules"]
