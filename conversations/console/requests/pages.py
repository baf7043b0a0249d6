"""The list of requests."""

from functools import partial

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.decorators import display

from chatsite.tenants.admin.base import RecordAdmin, transcript_link
from chatsite.tenants.admin.guard import in_steps
from chatsite.tenants.storage import batches, locks
from orders.models import Order, OrderRequest
from orders.requests import records


@admin.register(OrderRequest)
class OrderRequestAdmin(RecordAdmin):
    list_display = ("created_at", "kind", "order_number", "details", "customer", "state", "closed_by", "conversation")
    list_filter = ("tenant", "status", "kind")
    list_select_related = ("customer",)
    search_fields = ("order_number", "=customer__external_id")
    ordering = ("-id",)
    fields = (("kind", "order_number", "customer"), "details", ("state", "closed_by", "conversation"))
    actions = ("mark_done", "reject")

    @display(
        description="status",
        label={"open": "warning", "sending": "info", "accepted": "info", "unknown": "danger", "done": "success"},
    )
    def state(self, row: OrderRequest) -> tuple[str, str]:
        return row.state, "Being sent" if row.state == "sending" else row.get_status_display()

    def conversation(self, row: OrderRequest) -> str:
        return transcript_link(row.conversation_id)

    @in_steps
    @admin.action(description="Mark as done in the shop's own system", permissions=["work"])
    def mark_done(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> None:
        self._close(request, rows, OrderRequest.Status.DONE)

    @in_steps
    @admin.action(description="Reject", permissions=["work"])
    def reject(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> None:
        self._close(request, rows, OrderRequest.Status.REJECTED)

    def lock_rows(self, rows: QuerySet[OrderRequest]) -> None:
        """Lock the orders before their requests, in the same order as a customer's action does."""
        for tenant_id in sorted(set(rows.values_list("tenant", flat=True))):
            locks.take_turns("orders", tenant_id)
        list(Order.objects.filter(pk__in=rows.values("order")).order_by("pk").select_for_update().values_list("pk"))
        super().lock_rows(rows)

    def _close(self, request: HttpRequest, rows: QuerySet[OrderRequest], status: str) -> None:
        waiting = list(rows.filter(closed_at=None).order_by("pk"))
        if any(row.state == "sending" for row in waiting):
            messages.error(request, "Nothing was closed: the shop's system is still being asked. Wait a moment.")
            return
        closed = sum(
            batches.step(partial(self._close_one, row.pk, status, request.user.get_username())) for row in waiting
        )
        messages.success(request, f"Requests closed: {closed}.")

    def _close_one(self, pk: int, status: str, by: str) -> bool:
        still_open = OrderRequest.objects.filter(pk=pk, closed_at=None)
        self.lock_rows(still_open)
        if (row := still_open.first()) is None:
            return False
        records.close_by_staff(row, status, by)
        return True
