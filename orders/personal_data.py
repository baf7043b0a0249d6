from django.db.models import Q

from chatsite.tenants import privacy
from chatsite.tenants.models import Customer
from orders.models import Connector, Order, OrderItem, OrderRequest, ShopRules
from orders.ownership import owned_by


def _orders(customer: Customer) -> Q:
    return owned_by(customer.pk, customer.email)


privacy.register(OrderRequest, expired=lambda cutoff: Q(closed_at__lt=cutoff))
privacy.register(OrderItem, lambda customer: Q(order__in=Order.objects.filter(_orders(customer))))
privacy.register(Order, _orders)
privacy.impersonal(Connector, ShopRules)
