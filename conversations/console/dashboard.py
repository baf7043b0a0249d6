"""The admin's dashboard: alerts, charts and tables of the daily figures."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet, Sum
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.admin.alert_pages import alerts_for
from chatsite.tenants.models import Role
from conversations import figures
from conversations.console.checklist import steps_to_go_live
from conversations.models import DailyFigures, Handoff
from orders.models import OrderRequest
from orders.requests.records import needs_staff

PERIODS = (7, 30, 90)
LISTED = 12

Sums = Counter[str]


class Measure(NamedTuple):
    """One quantity on the dashboard: its `value` for a chart, its `text` for a table, and the `mark` to link by."""

    title: str
    mark: str
    value: Callable[[Sums], float]
    text: Callable[[Sums], str]


def _count(title: str, name: str) -> Measure:
    return Measure(title, name, lambda sums: sums[name], lambda sums: f"{sums[name]:,}")


def _cost(sums: Sums) -> str:
    dollars = sums["microdollars"] / 1e6
    known = f"${dollars:,.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"
    return known if not sums["unpriced_calls"] else f"{known} + unknown" if dollars else "Unknown"


def _first_token(sums: Sums) -> float:
    return sums["first_token_ms"] / max(sums["first_tokens"], 1)


MEASURES = (
    _count("Conversations", "conversations"),
    _count("Handoffs", "handoffs"),
    _count("Rated helpful", "rated_up"),
    _count("Rated not helpful", "rated_down"),
    Measure("Cost", "turns", lambda sums: sums["microdollars"], _cost),
    _count("Cache hits", "cache_hits"),
    Measure(
        "Mean first token",
        "turns",
        _first_token,
        lambda sums: f"{_first_token(sums):,.0f} ms" if sums["first_tokens"] else "–",
    ),
    _count("Errors", "errors"),
    _count("Refused tool calls", "refused_calls"),
    _count("Withheld statements", "withheld"),
)


@dataclass
class _View:
    """The figures that were asked for, and the links that lead on from them."""

    days: list[date]
    narrowed: dict[str, Any]

    def rows(self) -> QuerySet[DailyFigures]:
        chosen = {name.removeprefix("by_"): value for name, value in self.narrowed.items()}
        return DailyFigures.objects.filter(day__gte=self.days[0], **chosen)

    def sums_by(self, field: str) -> dict[Any, Sums]:
        totals = self.rows().values_list(field).annotate(*(Sum(name) for name in figures.COUNTERS))
        return {key: Counter(dict(zip(figures.COUNTERS, map(int, sums), strict=True))) for key, *sums in totals}

    def link(self, measure: Measure, **narrower: Any) -> str:
        query = {"figure": measure.mark, "since": self.days[0], **self.narrowed, **narrower}
        return f"{reverse('admin:conversations_conversation_changelist')}?{urlencode(query)}"

    def charts(self) -> Iterable[dict[str, Any]]:
        by_day = self.sums_by("day")
        total = sum(by_day.values(), Counter())
        for measure in MEASURES:
            highest, link = max(map(measure.value, by_day.values()), default=0), self.link(measure)
            bars = [
                (place, round(100 - max(measure.value(sums) / highest * 100, 3)), day.isoformat(), measure.text(sums))
                for place, day in enumerate(self.days)
                if (sums := by_day.get(day)) and measure.value(sums)
            ]
            yield {"title": measure.title, "total": measure.text(total), "link": link, "bars": bars}

    def table(self, field: str) -> dict[str, Any]:
        ranked = sorted(self.sums_by(field).items(), key=lambda entry: -entry[1]["turns"])[:LISTED]
        rows = [
            {
                "name": name or "(none)",
                "link": "?" + urlencode({"days": len(self.days), **self.narrowed, f"by_{field}": name}),
                "cells": [(measure.text(sums), self.link(measure, **{f"by_{field}": name})) for measure in MEASURES],
            }
            for name, sums in ranked
            if any(measure.value(sums) for measure in MEASURES) or sums["model_calls"]
        ]
        return {"field": field, "rows": rows}


def add_dashboard(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    tenants = dict(tenants_for(request, Role.READ_ONLY).values_list("pk", "name"))
    asked, today = request.GET, timezone.localdate()
    length = next((days for days in PERIODS if str(days) == asked.get("days")), 30)
    tenant = next((pk for pk in tenants if len(tenants) == 1 or str(pk) == asked.get("by_tenant")), None)
    narrowed: dict[str, Any] = {name: asked[name] for name in ("by_agent", "by_model") if name in asked}
    narrowed |= {"by_tenant": tenant} if tenant else {}
    view = _View([today - timedelta(back) for back in reversed(range(length))], narrowed)
    own = {"tenant": tenant} if tenant else {"tenant__is_sandbox": False}
    may_set_up = tenant and has_role(request, Role.OWNER, DailyFigures(tenant_id=tenant))
    return context | {
        "title": "Dashboard",
        "tenants": tenants,
        "alerts": alerts_for(request, [tenant] if tenant else list(tenants)),
        "periods": PERIODS,
        "view": view,
        "measures": MEASURES,
        "charts": list(view.charts()),
        "tables": [view.table("agent"), view.table("model")],
        "waiting": Handoff.objects.filter(closed_at=None, needs_reply=True, **own).count(),
        "waiting_requests": OrderRequest.objects.filter(needs_staff(), **own).count(),
        "checklist": steps_to_go_live(tenant) if tenant and may_set_up else [],
    }
