"""The filter that leads from a figure on the dashboard to the conversations that it counts."""

from datetime import date
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpRequest

from conversations import figures
from conversations.models import Conversation, Mark

LATEST = 2000

_NARROWERS: dict[str, tuple[str, Any]] = {
    "since": ("day__gte", date.fromisoformat),
    "on": ("day", date.fromisoformat),
    "by_tenant": ("tenant", int),
    "by_agent": ("agent", str),
    "by_model": ("model", str),
}


class FigureFilter(admin.SimpleListFilter):
    """The conversations behind a figure of the dashboard."""

    title = f"event (the latest {LATEST:,})"
    parameter_name = "figure"

    def __init__(self, request: HttpRequest, params: dict[str, Any], *rest: Any) -> None:
        self._given = {name: params.pop(name)[-1] for name in _NARROWERS if name in params}
        super().__init__(request, params, *rest)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(figures.MARKED.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Conversation]) -> QuerySet[Conversation]:
        if not self.value():
            return queryset
        try:
            narrowed = {_NARROWERS[name][0]: _NARROWERS[name][1](text) for name, text in self._given.items()}
        except ValueError as error:
            raise IncorrectLookupParameters(error) from None
        marks = Mark.objects.filter(figure=self.value(), **narrowed).order_by("-day")
        return queryset.filter(pk__in=marks.values("conversation")[:LATEST])
