"""Orders in this database. A change to a copy of the shop's own order becomes a request for staff."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower

from agents.core import Refusal, RunContext
from chatsite.lib.texts import Joined, Text
from chatsite.runtime import database
from chatsite.tenants.storage import prepared
from orders import numbers
from orders.calculations.situation import Situation
from orders.data import AMOUNT_FIELDS, DATE_FIELDS, OrderData, StoredItem, StoredOrder
from orders.models import Order, OrderItem, Refund, Shipment, ShopRules
from orders.ownership import owned_by
from orders.requests import records
from orders.requests.action import Action
from orders.shops.base import LISTED_ORDERS, Outcome, Plan, check_number, not_found, swappable_variants
from orders.shops.linking import linked_skus
from orders.store.reading import ITEM_FIELDS, item_from, order_from

_FIELDS = ("number", "status", *DATE_FIELDS, *AMOUNT_FIELDS, "carrier", "tracking_number", "currency")
_COLUMNS = ("id", *_FIELDS, "payment_method", "address", *(f"items__{name}" for name in ITEM_FIELDS))


def _with_digits() -> QuerySet[Order, Any]:
    """A row for each item. It says what else there is to read, so that most orders take this one statement."""
    slots = prepared.slots(Order, "customer", "email", "digits")
    orders = Order.objects.filter(owned_by(slots["customer"], slots["email"]), digits=slots["digits"])
    of_item = {"tenant": OuterRef("tenant"), "lower_sku": Lower(OuterRef("items__sku"))}
    rows: QuerySet[Order, Any] = orders.order_by("items__pk").values(
        *_COLUMNS,
        has_requests=Exists(records.on_stored_order(OuterRef("pk"), OuterRef("number"), slots["customer"])),
        has_shipments=Exists(Shipment.objects.filter(order=OuterRef("pk"))),
        has_refunds=Exists(Refund.objects.filter(order=OuterRef("pk"))),
        is_swappable=Exists(swappable_variants().filter(**of_item)),
    )
    return rows


_rows_with_digits = prepared.Select(_with_digits)


class LocalShop:
    def __init__(self, context: RunContext, rules: ShopRules) -> None:
        self._context, self._rules = context, rules

    async def find(self, number: str) -> Situation:
        return await database.read(lambda: self._situation(self._rows(number)))

    async def latest(self) -> tuple[list[OrderData], int]:
        def load() -> tuple[list[OrderData], int]:
            orders = Order.objects.filter(owned_by(self._context.customer_id, self._context.email))
            newest = orders.order_by("-placed_at", "-pk").values_list("pk", "number", "status", "placed_at")
            listed = {
                pk: StoredOrder(number, status=status, placed_at=placed_at)  # type: ignore[arg-type]
                for pk, number, status, placed_at in newest[:LISTED_ORDERS]
            }
            for pk, name in (
                OrderItem.objects.filter(order__in=list(listed)).order_by("pk").values_list("order", "name")
            ):
                listed[pk].items.append(StoredItem(name))
            return list(listed.values()), len(listed) if len(listed) < LISTED_ORDERS else orders.count()

        return await database.read(load)

    async def act(self, number: str, plan: Plan) -> tuple[OrderData, Action, Outcome]:
        return await database.write(self._act, number, plan)

    def _act(self, number: str, plan: Plan) -> tuple[OrderData, Action, Outcome]:
        context = self._context
        order = Order.objects.select_for_update().filter(pk=self._rows(number)[0]["id"]).first()
        if order is None:  # It was erased or replaced while this waited for its lock.
            raise not_found()
        situation = self._situation(self._rows(number))
        action = plan(situation)
        records.replace_earlier(action, records.on_stored_order(order.pk, order.number, context.customer_id))
        effect = "requested" if order.is_copy else action.on_own_order
        if effect == "applied":
            action.apply(order, situation)
        else:
            records.record(context, action, situation.order, order=order)
        return situation.order, action, "requested" if effect == "requested" else "done"

    def _rows(self, number: str) -> list[dict[str, Any]]:
        check_number(number)
        context = self._context
        rows = _rows_with_digits(customer=context.customer_id, email=context.email, digits=numbers.digits(number))
        meant = numbers.meant(number, dict.fromkeys(row["number"] for row in rows))
        if len(meant) > 1:
            raise Refusal("several_orders", Text("orders.several_orders", orders=Joined(meant[:5], "or")))
        if not meant:
            raise not_found()
        return [row for row in rows if row["number"] == meant[0]]

    def _situation(self, rows: list[dict[str, Any]]) -> Situation:
        first, pk = rows[0], rows[0]["id"]
        order = order_from(
            first,
            [item_from(row, "items__") for row in rows if row["items__name"]],
            Shipment.objects.filter(order=pk).order_by("pk") if first["has_shipments"] else (),
            Refund.objects.filter(order=pk).order_by("pk") if first["has_refunds"] else (),
        )
        requests = []
        if first["has_requests"]:
            requests = list(records.on_stored_order(pk, order.number, self._context.customer_id).order_by("pk"))
        swappable = {row["items__sku"] for row in rows if row["is_swappable"]}
        return Situation(order, self._rules, self._context.today, requests, swappable, links=linked_skus(order.items))
