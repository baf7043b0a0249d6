"""The admin's pages for saved eval cases and eval results."""

from typing import Any

import msgspec
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from unfold.widgets import UnfoldAdminTextareaWidget

from chatsite.tenants.admin.base import RecordAdmin, TenantAdmin
from chatsite.tenants.admin.guard import ignores_changes, once, own_transactions
from chatsite.tenants.models import Role
from conversations.evals.results import Attempt, Results
from conversations.evals.suite import SuiteError, parse_suite
from conversations.models import EvalCase, EvalRun


def _fault_in(source: str) -> str:
    try:
        parse_suite(source, "The suite", "saved")
    except SuiteError as error:
        return str(error)
    return ""


class EvalCaseForm(forms.ModelForm[EvalCase]):
    class Meta:
        widgets = {"source": UnfoldAdminTextareaWidget({"rows": 28, "class": "font-mono"})}  # noqa: RUF012

    def clean_source(self) -> str:
        source: str = self.cleaned_data["source"]
        if fault := once(_fault_in, source):
            raise forms.ValidationError(fault)
        return source


@admin.register(EvalCase)
class EvalCaseAdmin(TenantAdmin):
    changed_by = Role.SUPPORT
    form = EvalCaseForm
    list_select_related = ("tenant",)
    list_display = ("name", "tenant", "created_at")
    search_fields = ("name",)


@admin.register(EvalRun)
class EvalRunAdmin(RecordAdmin):
    changed_by = Role.READ_ONLY  # Its one action only compares.
    list_display = ("created_at", "model", "cases", "pass_rate", "passed_every_time", "fact_check_stepped_in", "tenant")
    list_select_related = ("tenant",)
    ordering = ("-id",)
    actions = ("compare",)

    def cases(self, run: EvalRun) -> Any:
        return run.summary["cases"]

    def pass_rate(self, run: EvalRun) -> str:
        return f"{run.summary['pass_rate']:.1%}"

    def passed_every_time(self, run: EvalRun) -> str:
        return f"{run.summary['pass_all_rate']:.1%}"

    def fact_check_stepped_in(self, run: EvalRun) -> str:
        return f"{run.summary['fact_check_rate']:.1%}"

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request) or not (run := self.get_object(request, object_id)):
            raise Http404
        return _report([run])

    @own_transactions
    @ignores_changes
    @admin.action(description="Compare the selected results", permissions=["view"])
    def compare(self, request: HttpRequest, runs: QuerySet[EvalRun]) -> HttpResponse:
        return _report(list(runs.order_by("id")[:8]))


def _report(runs: list[EvalRun]) -> HttpResponse:
    from conversations.evals import reports  # Only here, to keep the terminal library out of the server.

    attempts = [
        msgspec.structs.replace(msgspec.json.decode(row.data, type=Attempt), model=str(run))
        for run in runs
        for row in run.attempts.order_by("id")
    ]
    if not attempts:
        raise Http404
    return HttpResponse(reports.html(Results.of(attempts)))
