"""What has happened to an order since a request was made on it, which staff must know before they act.

It is worked out whenever it is shown, so no way of changing an order or the catalogue can leave it out of date.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Q

from chatsite.tenants.models import Customer
from orders import numbers, store, wording
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import AskedItem, StoredOrder
from orders.models import Connector, Order, OrderRequest, ShopRules, Variant
from orders.ownership import belongs_to
from orders.requests.action import kinds
from orders.requests.records import is_shown_done

Variants = Mapping[tuple[int, str], Variant]
"""By tenant and SKU."""


class Review(NamedTuple):
    """A request beside its order as that is now."""

    warnings: Sequence[str] = ()
    looks_done: bool = False
    order: Order | None = None
    """The stored order, if there is one."""
    situation: Situation | None = None
    needs_connector: bool = False
    """The order is in the shop's backend, which has not been asked. `review_against` takes its answer."""


def review(requests: Sequence[OrderRequest]) -> dict[int, Review]:
    """Compare requests with their stored orders, in a fixed number of queries. Select their customers and tenants."""
    tenants = {request.tenant_id for request in requests}
    connected = set(Connector.objects.filter(tenant__in=tenants, is_active=True).values_list("tenant", flat=True))
    keys = {numbers.lookup_key(request.order_number) for request in requests}
    named = Q(tenant__in=tenants, lookup_key__in=keys) | Q(pk__in={request.order_id for request in requests})
    orders = list(Order.objects.filter(named).select_related("customer").prefetch_related(*store.PARTS))
    on_orders = Q(order__in=orders) | Q(customer__in={request.customer_id for request in requests}, order=None)
    related = list(OrderRequest.objects.filter(on_orders).order_by("pk"))
    variants = _new_variants(requests)
    reviews = {}
    for request in requests:
        if request.order_number and request.tenant_id in connected:
            reviews[request.pk] = Review(_warnings(request, None, variants), needs_connector=True)
        else:
            reviews[request.pk] = _review_stored(request, orders, related, variants)
    return reviews


def review_against(request: OrderRequest, situation: Situation) -> Review:
    """Compare a request with its order as a connector has just given it."""
    return _compared(request, situation, _new_variants([request]))


def _review_stored(
    request: OrderRequest, orders: list[Order], related: list[OrderRequest], variants: Variants
) -> Review:
    if not request.order_number:
        return Review()
    namesakes = [each for each in orders if (each.tenant_id, each.number) == (request.tenant_id, request.order_number)]
    attached = [each for each in orders if each.pk == request.order_id]
    theirs = [each for each in namesakes if _is_theirs(each, request.customer)]
    order = next(iter(attached or theirs), None)
    if order is None:
        fate = "now belongs to someone else" if namesakes else "is no longer stored here"
        return Review([] if request.closed_at else [f"Order {request.order_number} {fate}."])
    own = (None, order.number, request.customer_id)
    requests = [
        each
        for each in related
        if each.order_id == order.pk or (each.order_id, each.order_number, each.customer_id) == own
    ]
    # The shop's rules bear on new requests only, so they are not read.
    situation = Situation(store.as_data(order), ShopRules(), request.tenant.today, requests)
    return _compared(request, situation, variants)._replace(order=order)


def _is_theirs(order: Order, customer: Customer) -> bool:
    named = StoredOrder(order.number, order.customer.external_id if order.customer else None, order.email)
    return belongs_to(named, customer.external_id, customer.email)


def _compared(request: OrderRequest, situation: Situation, variants: Variants) -> Review:
    if request.kind in kinds and is_shown_done(request, situation):
        return Review(looks_done=True, situation=situation)
    return Review(_warnings(request, situation, variants), situation=situation)


def _new_variants(requests: Sequence[OrderRequest]) -> Variants:
    skus = {item.new.sku for request in requests for item in request.items if item.new}
    found = Variant.objects.filter(tenant__in={request.tenant_id for request in requests}, sku__in=skus)
    return {(variant.tenant_id, variant.sku): variant for variant in found.select_related("product")}


def _warnings(request: OrderRequest, situation: Situation | None, variants: Variants) -> list[str]:
    if request.closed_at or request.kind not in kinds:
        return []
    warnings = list(_of_order(request, situation)) if situation else []
    for item in request.items:
        if situation and situation.order.items:
            warnings += _of_item(item, situation.lines_of_item(item))
        if item.new:
            warnings += _of_replacement(item, variants.get((request.tenant_id, item.new.sku)))
    return list(dict.fromkeys(warnings))


def _of_order(request: OrderRequest, situation: Situation) -> Iterator[str]:
    then, now, suiting = request.order_status, situation.order.status, kinds[request.kind].statuses_that_suit
    if then == "awaiting_payment" and now == "processing":
        yield "The order has been paid since."
    elif now != then and now not in suiting:
        before = f" It was “{Order.Status(then).label}” when this was asked." if then else ""
        yield f"The order is now “{Order.Status(str(now)).label}”.{before}"
    elif suiting and "partially_shipped" not in suiting and any(line.parcels for line in situation.lines):
        yield "Part of the order has shipped since."


def _of_item(item: AskedItem, lines: list[Line]) -> Iterator[str]:
    if sum(line.item.quantity for line in lines) < item.quantity:
        yield f"The order no longer has {item.quantity} × {item.label}."
    elif item.is_sent_back:
        if count := sum(max(0, line.came_back - line.gone_otherwise - line.returned_on_request) for line in lines):
            yield f"{count} × {item.label}: refunded or returned since."
    elif any(line.shipped is None for line in lines):
        yield f"{item.label} may have shipped since."
    elif sum(line.item.quantity - (line.shipped or 0) - line.refunded for line in lines) < item.quantity:
        yield f"{item.label} has {'shipped' if any(line.shipped for line in lines) else 'been refunded'} since."


def _of_replacement(item: AskedItem, variant: Variant | None) -> Iterator[str]:
    if (new := item.new) is None:
        return
    if not (variant and variant.is_listed and variant.product.is_listed):
        yield f"{new.label} is no longer in the catalogue."
    elif not variant.available:
        yield f"{new.label} has sold out since."
    elif new.price is not None and (price := store.money(variant.price)) is not None and price != new.price:
        yield f"{new.label} now costs {wording.amount(price, variant.currency)}. The customer agreed to {new.price}."
