"""The list of requests, and the page on which one is worked."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.text import Truncator
from django.utils.timesince import timesince
from django.views.decorators.http import require_safe

from agents.core import Refusal
from chatsite.runtime import database
from chatsite.tenants.admin.base import RecordAdmin, transcript_link
from chatsite.tenants.admin.guard import in_steps
from chatsite.tenants.storage import batches
from conversations import strings
from conversations.console.requests import closing, showing
from conversations.console.requests.closing import DecisionForm
from conversations.requests.endings import unsaved_ending
from orders.models import OrderRequest
from orders.requests import developments, records
from orders.requests.action import kinds

Status = OrderRequest.Status

MOST_AT_ONCE = 500
"""The confirmation's form names each request, and a form's size is limited."""

_MOVED_ON = "Nothing was done, since something has changed after you opened the page. Check it, and try again."


class NeedsFilter(admin.SimpleListFilter):
    title = "who must act"
    parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("staff", "Waiting for staff")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[OrderRequest]) -> QuerySet[OrderRequest]:
        return queryset.filter(records.needs_staff()) if self.value() == "staff" else queryset


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, action.title) for kind, action in kinds.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[OrderRequest]) -> QuerySet[OrderRequest]:
        return queryset.filter(kind=self.value()) if self.value() else queryset


@admin.register(OrderRequest)
class OrderRequestAdmin(RecordAdmin):
    list_display = ("name", "state", "summary", "since_then", "customer", "asked", "closed_by", "conversation")
    list_filter = (NeedsFilter, "tenant", "status", KindFilter)
    search_fields = ("order_number", "details", "=customer__external_id", "=customer__email")
    search_help_text = "Order number, details, customer id or e-mail address"
    ordering = (F("closed_at").desc(nulls_first=True), "-id")
    fields = ("answer",)
    unwatched_fields = ("announced_at",)
    actions = ("mark_done", "reject")

    class Media:
        css = {"all": ("console/requests.css",)}  # noqa: RUF012
        js = ("console/requests.js",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[OrderRequest]:
        return super().get_queryset(request).select_related("customer", "tenant")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_safe(self.live_order))
        return [path("<object_id>/order/", view, name="orders_orderrequest_order"), *super().get_urls()]

    def lock_rows(self, rows: QuerySet[OrderRequest]) -> None:
        """Lock the orders before their requests, in the same order as a customer's action does."""
        closing.lock_orders_of(rows)
        super().lock_rows(rows)

    # The list.

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        rows = list(listing.result_list)
        reviews = developments.review(rows)
        for row in rows:
            vars(row)["review"] = reviews[row.pk]
        return listing

    @admin.display(description="request", ordering="order_number")
    def name(self, row: OrderRequest) -> str:
        return showing.title_of(row)

    @admin.display(description="status", ordering="status")
    def state(self, row: OrderRequest) -> str:
        return showing.label_of(row)

    @admin.display(description="details")
    def summary(self, row: OrderRequest) -> str:
        return Truncator(row.details.replace("\n", "; ")).chars(80) or "-"

    @admin.display(description="since then")
    def since_then(self, row: OrderRequest) -> str:
        return render_to_string("admin/requests/marks.html", {"row": row, "review": vars(row)["review"]})

    @admin.display(ordering="created_at")
    def asked(self, row: OrderRequest) -> str:
        return f"{timesince(row.created_at, depth=1)} ago"

    def conversation(self, row: OrderRequest) -> str:
        return transcript_link(row.conversation_id)

    @in_steps
    @admin.action(description="Mark as done", permissions=["work"])
    def mark_done(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> HttpResponse | None:
        return self._close_many(request, rows, Status.DONE)

    @in_steps
    @admin.action(description="Reject", permissions=["work"])
    def reject(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> HttpResponse | None:
        return self._close_many(request, rows, Status.REJECTED)

    def _close_many(self, request: HttpRequest, chosen: QuerySet[OrderRequest], status: str) -> HttpResponse | None:
        """Close the requests, after a confirmation if they are rejected or their orders have moved on."""
        is_confirmed = "confirmed" in request.POST
        if is_confirmed:  # “Select all” now means those that the confirmation listed.
            listed: list[str] = request.POST.getlist(ACTION_CHECKBOX_NAME)
            chosen = chosen.filter(pk__in=listed)
        rows = list(chosen.filter(closed_at=None).order_by("pk")[: MOST_AT_ONCE + 1])
        obstacles = [f"{showing.title_of(row)}: {why}" for row in rows if (why := closing.why_not_closable(row))]
        if len(rows) > MOST_AT_ONCE:
            obstacles = [f"Choose at most {MOST_AT_ONCE} open requests at a time."]
        if obstacles or not rows:
            messages.error(request, f"Nothing was closed. {obstacles[0] if obstacles else 'None of those is open.'}")
            return None
        reviews = developments.review(rows)
        shown = closing.what_is_shown(rows, reviews)
        form = DecisionForm({"decision": status, "answer": request.POST.get("answer", "")})
        is_stale = request.POST.get("seen", shown) != shown
        needs_confirming = status == Status.REJECTED or any(review.warnings for review in reviews.values())
        if is_stale or not form.is_valid() or (needs_confirming and not is_confirmed):
            context = {
                "title": "Reject requests" if status == Status.REJECTED else "Mark requests as done",
                "queryset": rows,
                "listed": [(row, showing.title_of(row), reviews[row.pk]) for row in rows],
                "rejects": status == Status.REJECTED,
                "fault": _MOVED_ON if is_stale else "",
            }
            return self._asking(request, "admin/requests/confirm.html", context, form if is_confirmed else None, shown)
        close_one = partial(self._close_one, status, request.user.get_username(), form.cleaned_data["answer"])
        messages.success(request, f"Requests closed: {sum(batches.step(partial(close_one, row.pk)) for row in rows)}.")
        return None

    def _close_one(self, status: str, by: str, answer: str, pk: int) -> bool:
        still_open = OrderRequest.objects.filter(pk=pk, closed_at=None)
        self.lock_rows(still_open)
        if (row := still_open.first()) is None:
            return False
        closing.close(row, status, by, answer)
        return True

    # One request's page.

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The guard has locked the request before a form gets here, and has answered any repeat."""
        row = self.get_object(request, unquote(object_id))
        if row is None or not self.has_view_permission(request, row):
            refusal: HttpResponse = super().change_view(request, object_id, form_url, extra_context)
            return refusal
        may_work, reviews = self.has_work_permission(request, row), developments.review([row])
        shown, obstacle = closing.what_is_shown([row], reviews), closing.why_not_closable(row)
        context: dict[str, Any] = {"may_work": may_work, "obstacle": obstacle}
        form = DecisionForm(request.POST) if request.method == "POST" else None
        if form is not None:
            if not may_work:
                raise PermissionDenied
            if obstacle or request.POST.get("seen", shown) != shown:
                context["fault"] = f"Nothing was done. {obstacle}" if obstacle else _MOVED_ON
            elif form.is_valid():
                status, answer = form.cleaned_data["decision"], form.cleaned_data["answer"]
                if status == Status.DONE or "confirmed" in request.POST:
                    return self._close_from_page(request, row, status, answer)
                if "back" not in request.POST:
                    context["preview"] = unsaved_ending(row, status, answer).notice_in(strings.english())
        context |= showing.page_of(row, reviews[row.pk]) | {"original": row, "is_fullwidth": "1"}
        return self._asking(request, "admin/requests/page.html", context, form, shown)

    def _close_from_page(self, request: HttpRequest, row: OrderRequest, status: str, answer: str) -> HttpResponse:
        closing.close(row, status, request.user.get_username(), answer)
        outcome = "marked as done" if status == Status.DONE else "rejected"
        messages.success(request, f"The request is {outcome}, and the customer's chat says so.")
        return redirect(request.get_full_path())

    def _asking(
        self, request: HttpRequest, template: str, context: dict[str, Any], form: DecisionForm | None, shown: str
    ) -> HttpResponse:
        """A page that has closed nothing, and keeps what was typed."""
        asking = {
            "opts": self.opts,
            "media": self.media,
            "seen": shown,
            "typed": request.POST.get("answer", ""),
            "form_faults": [fault for faults in form.errors.values() for fault in faults] if form is not None else [],
            "max_message": closing.MAX_MESSAGE,
            "asks_again": True,
        }
        return TemplateResponse(request, template, {**self.admin_site.each_context(request), **asking, **context})

    def live_order(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """The order from the connector. Pages fetch it separately, since that may be slow."""
        row = self.get_object(request, object_id)
        if row is None or not self.has_view_permission(request, row):
            raise Http404
        context: dict[str, Any] = {"row": row}
        try:
            context["review"] = developments.review_against(row, database.wait_for(showing.from_connector, row))
        except Refusal as refusal:
            warnings, is_gone = list(developments.review([row])[row.pk].warnings), refusal.code == "order_not_found"
            if is_gone and not row.closed_at:
                warnings.insert(0, f"Your shop's system no longer has order {row.order_number} for this customer.")
            context |= {"review": developments.Review(warnings), "is_unreachable": not is_gone}
        return TemplateResponse(request, "admin/requests/live.html", context)
