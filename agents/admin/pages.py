"""The admin's pages for agents, models and budgets, and for the records of tool calls and model calls."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from unfold.decorators import action

from agents.admin.forms import AgentForm, BudgetForm, ModelSettingsForm
from agents.admin.versions import VersionedAdmin
from agents.admin.warnings import WarningAdmin
from agents.core import ModelMisconfigured
from agents.models import AgentConfig, Budget, ModelCall, ModelSettings, ToolAudit, WithheldStatement
from agents.models.records import RunRecord
from agents.probe import Finding, probe
from agents.usage import caps
from chatsite.runtime import database
from chatsite.tenants.admin.base import RecordAdmin, status_label, transcript_link
from chatsite.tenants.admin.guard import ignores_changes, own_transactions


@admin.register(AgentConfig)
class AgentAdmin(WarningAdmin, VersionedAdmin):
    form = AgentForm
    never_restored = ("is_active",)
    actions = ("switch_off", "switch_on")
    list_select_related = ("tenant",)
    change_form_outer_after_template = "admin/try_agent.html"
    list_display = ("name", "slug", "tenant", "is_default", "is_active")
    list_filter = ("tenant",)
    search_fields = ("name", "slug")
    fieldsets = (
        (None, {"fields": ("tenant", ("name", "slug"), ("is_active", "is_default"), "description", "instructions")}),
        ("Tools", {"fields": ("offers_all_tools", "tools", "allows_client_tools")}),
        ("Fact check", {"fields": ("checks_facts", "reviewer")}),
        ("Model", {"fields": (("model", "temperature"),)}),
        (
            "Limits",
            {
                "fields": (
                    ("max_message_characters", "max_output_tokens", "max_history_messages"),
                    ("max_tool_rounds", "max_tool_failures", "approval_minutes"),
                )
            },
        ),
    )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.is_default)

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, **kwargs)
        if obj and not obj.is_active and (switch := form.base_fields.get("is_active")):
            switch.disabled = True
            switch.help_text = "Saving leaves it off. Choose it in the list of agents, and then Switch on."
        return form

    @ignores_changes
    @admin.action(description="Switch off at once", permissions=["change"])
    def switch_off(self, request: HttpRequest, agents: QuerySet[AgentConfig]) -> None:
        self._switch(request, agents, on=False)

    @admin.action(description="Switch on", permissions=["change"])
    def switch_on(self, request: HttpRequest, agents: QuerySet[AgentConfig]) -> None:
        self._switch(request, agents, on=True)

    def _switch(self, request: HttpRequest, agents: QuerySet[AgentConfig], *, on: bool) -> None:
        for agent in agents:
            agent.is_active = on
            self.save_model(request, agent, None, True)
            messages.success(request, f"{agent} is switched {'on' if on else 'off'}.")


@admin.register(ModelSettings)
class ModelSettingsAdmin(WarningAdmin, VersionedAdmin):
    list_select_related = ("tenant",)
    form = ModelSettingsForm
    list_display = ("model", "provider", "endpoint", "tenant", "position", "in_use", "has_key")
    list_filter = ("tenant", "in_use")
    actions = ("test_models",)
    actions_submit_line = ("save_and_test",)
    fieldsets = (
        (None, {"fields": ("tenant", ("provider", "model"), "endpoint", "new_api_key", ("position", "in_use"))}),
        (
            "Advanced",
            {"fields": ("timeout_seconds", "embedding_model", "options", "profile"), "classes": ("collapse",)},
        ),
    )

    @admin.display(description="key stored", boolean=True)
    def has_key(self, row: ModelSettings) -> bool:
        return bool(row.sealed_api_key)

    @own_transactions
    @ignores_changes
    @admin.action(description="Test the selected models", permissions=["change"])
    def test_models(self, request: HttpRequest, rows: QuerySet[ModelSettings]) -> None:
        for row in list(rows):
            _report_test(request, row)

    @action(description="Save and test this model")
    def save_and_test(self, request: HttpRequest, row: ModelSettings) -> None:
        vars(request)["is_tested"] = True
        transaction.on_commit(partial(_report_test, request, row))  # No lock is held while the model answers.

    def response_change(self, request: HttpRequest, obj: ModelSettings) -> HttpResponse:
        response: HttpResponse = super().response_change(request, obj)
        return redirect("admin:agents_modelsettings_change", obj.pk) if "is_tested" in vars(request) else response


def _report_test(request: HttpRequest, row: ModelSettings) -> None:
    try:
        findings = database.wait_for(probe, row.spec(), row.tenant_id)
    except ModelMisconfigured as error:
        findings = [Finding(False, str(error))]
    for finding in findings:
        messages.add_message(request, messages.SUCCESS if finding.works else messages.ERROR, f"{row}: {finding.text}")


class RunRecordAdmin(RecordAdmin):
    list_select_related = ("tenant", "customer")
    ordering = ("-id",)

    @admin.display(description="conversation")
    def conversation(self, record: RunRecord) -> str:
        return transcript_link(record.conversation_id)

    @admin.display(description="time (UTC)")
    def time(self, record: RunRecord) -> str:
        return f"{record.created_at:%Y-%m-%d %H:%M:%S}"


@admin.register(ToolAudit)
class ToolAuditAdmin(RunRecordAdmin):
    list_display = (
        *("time", "customer", "tool", "short_arguments", "result", "decided_by"),
        *("duration_ms", "tenant", "conversation"),
    )
    list_filter = ("tenant", "outcome", "created_at")
    search_fields = ("tool", "arguments", "reason", "=trace_id", "=customer__external_id")
    search_help_text = "Tool, arguments, reason, customer id or trace id"
    fields = (
        ("time", "tenant", "customer"),
        ("tool", "agent", "duration_ms"),
        "arguments",
        ("result", "reason", "decided_by"),
        ("conversation", "run_id", "trace_id"),
    )

    @admin.display(description="arguments")
    def short_arguments(self, entry: ToolAudit) -> str:
        return Truncator(entry.arguments).chars(60)

    @admin.display(description="outcome")
    def result(self, entry: ToolAudit) -> str:
        tones = {
            "ok": "success",
            "pending": "info",
            "refused": "warning",
            "invalid": "warning",
            "unknown_tool": "danger",
            "failed": "danger",
        }
        return status_label(entry.get_outcome_display(), tones.get(entry.outcome))


@admin.register(WithheldStatement)
class WithheldStatementAdmin(RunRecordAdmin):
    list_display = ("time", "text", "kind", "reason", "remedy", "tenant", "conversation")
    list_filter = ("tenant", "remedy", "created_at")
    search_fields = ("text", "=kind", "=customer__external_id")
    fields = (("time", "tenant", "customer"), "text", "reason", ("kind", "remedy", "conversation"))


@admin.register(ModelCall)
class ModelCallAdmin(RunRecordAdmin):
    list_display = (
        *("time", "customer", "model", "outcome", "input_tokens", "output_tokens"),
        *("cost", "duration_ms", "tenant", "conversation"),
    )
    exclude = ("microdollars",)
    readonly_fields = ("cost",)
    list_filter = ("tenant", "estimated", "created_at")
    search_fields = ("model", "=customer__external_id")

    def cost(self, call: ModelCall) -> str:
        return "Unknown" if call.microdollars is None else f"{'about ' * call.estimated}${call.microdollars / 1e6:.6f}"


@admin.register(Budget)
class BudgetAdmin(WarningAdmin):
    form = BudgetForm
    list_display = ("tenant", "used")
    list_select_related = ("tenant",)
    fieldsets = (
        (None, {"fields": ("tenant",), "description": "Days and months are in UTC. An empty cap does not apply."}),
        *(
            (title, {"fields": [(f"{who}_day_{unit}", f"{who}_month_{unit}") for unit in ("dollars", "tokens")]})
            for title, who in (("The whole shop", "shop"), ("Each customer", "customer"))
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Budget]:
        return caps.with_standing(super().get_queryset(request))

    def used(self, budget: Budget) -> str:
        shares = [f"{each.percent}% of this {each.spend.period}'s" for each in caps.standing(budget)]
        return ", ".join(shares) or "Counted from the next answer on"
