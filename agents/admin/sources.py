"""The admin's pages for the help centre's sources: adding an address or files, and following a refresh."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.core.validators import URLValidator
from django.db.models import Case, Count, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from unfold import widgets
from unfold.decorators import action

from agents.knowledge.importing import jobs
from agents.knowledge.importing.documents import READERS
from agents.models import Article, KnowledgeSource, SourcePage
from chatsite.tenants.access.staff import tenants_for
from chatsite.tenants.admin.base import TenantAdmin, status_label
from chatsite.tenants.admin.guard import own_transactions
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope

Outcome, State = SourcePage.Outcome, KnowledgeSource.State

SHOWN_PAGES = 100
_TONES: dict[str, str] = {State.DONE: "success", State.INCOMPLETE: "warning", State.FAILED: "danger"}


class AddressForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_origin(self) -> str:
        scheme, mark, rest = self.cleaned_data["origin"].partition("://")
        address = f"{scheme.lower()}{mark}{rest}"
        URLValidator(["http", "https"], message="Enter a web address that begins with https:// or http://.")(address)
        return address


class _FilesInput(widgets.UnfoldAdminFileFieldWidget):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        files = [forms.FileField.clean(self, file, initial) for file in data or [None]]
        if len({file.name for file in files}) < len(files):
            raise forms.ValidationError("Two of the files have the same name. Rename one.")
        return files


class FilesForm(forms.Form):
    tenant: "forms.ModelChoiceField[Tenant]" = forms.ModelChoiceField(
        None, empty_label=None, widget=widgets.UnfoldAdminSelectWidget
    )
    documents = _FilesField(
        label="Files",
        allow_empty_file=True,  # It is then reported by name, and the others are imported.
        widget=_FilesInput({"accept": ",".join(READERS)}),
        help_text=f"Up to 100 files and 100 MB at a time: {', '.join(READERS)}. "
        "A file replaces the article that was made from one of the same name.",
    )


@admin.register(KnowledgeSource)
class SourceAdmin(TenantAdmin):
    form = AddressForm
    list_display = ("name", "progress", "refresh_days", "started_at", "tenant")
    list_filter = ("tenant", "state")
    list_select_related = ("tenant",)
    search_fields = ("origin",)
    ordering = ("-id",)
    actions = ("refresh_now",)
    actions_list = ("upload_files",)
    change_form_outer_before_template = "admin/sources/report.html"
    unwatched_fields = ("state", "note", "turn", "done", "total", "unanswered", "started_at")

    def get_fields(self, request: HttpRequest, obj: KnowledgeSource | None = None) -> tuple[str, ...]:
        if obj is None:
            return ("tenant", "origin", "include", "exclude", "refresh_days")
        if obj.is_on_the_web:
            return ("tenant", "include", "exclude", "refresh_days")
        return ("tenant",) if obj.is_uploaded else ("tenant", "include", "exclude")

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name == "origin":
            field.help_text = "A page, a document or a sitemap, such as https://shop.example/sitemap.xml."
        elif db_field.name in ("include", "exclude"):
            field.widget.attrs["rows"] = 3
        return field

    def save_model(self, request: HttpRequest, obj: KnowledgeSource, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)  # A job may be writing its progress.
        has_new_paths = not {"include", "exclude"}.isdisjoint(form.changed_data)
        if obj.is_on_the_web and (not change or has_new_paths or "_refresh" in request.POST):
            jobs.queue_refresh(obj)

    def response_add(self, request: HttpRequest, obj: KnowledgeSource, post_url_continue: Any = None) -> Any:
        if "_save" in request.POST and "_popup" not in request.POST:
            return redirect(self.url_name("change"), obj.pk)
        return super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: KnowledgeSource) -> Any:
        return redirect(request.path) if "_refresh" in request.POST else super().response_change(request, obj)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if source := kwargs.get("obj"):
            context |= {"label": self.progress(source), **_report(source, request.GET.get("page"))}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the sources for confirmation. Django would also load and list every page."""
        names = [f"{source} (its articles stay in the help centre)" for source in objs]
        return names, {KnowledgeSource._meta.verbose_name_plural: len(names)}, set(), []

    @admin.display(description="source")
    def name(self, source: KnowledgeSource) -> str:
        return str(source)

    @admin.display(description="state")
    def progress(self, source: KnowledgeSource) -> str:
        is_counting = source.state == State.READING and source.total > 1
        text = f"Reading: {source.done:,} of {source.total:,}" if is_counting else source.get_state_display()
        return status_label(text, _TONES.get(source.state, "info"))

    @admin.action(description="Refresh now", permissions=["change"])
    def refresh_now(self, request: HttpRequest, sources: QuerySet[KnowledgeSource]) -> None:
        for source in sources:
            if source.is_on_the_web:
                jobs.queue_refresh(source)
                messages.success(request, f"{source}: a refresh is queued.")
            else:
                remedy = "upload them again" if source.is_uploaded else "run import_knowledge on the server"
                messages.warning(request, f"{source}: not refreshed. To update its articles, {remedy}.")

    @own_transactions
    @action(description="Upload files", url_path="import", permissions=["add"])
    def upload_files(self, request: HttpRequest) -> HttpResponse:
        form = FilesForm(request.POST, request.FILES) if request.method == "POST" else FilesForm()
        form.fields["tenant"].queryset = tenants_for(request, self.changed_by)  # type: ignore[attr-defined]
        if form.is_valid():
            with tenant_scope(form.cleaned_data["tenant"].pk):
                return redirect(self.url_name("change"), jobs.queue_files(form.cleaned_data["documents"]).pk)
        context = {**self.admin_site.each_context(request), "title": "Upload files", "opts": self.opts, "form": form}
        return TemplateResponse(request, "admin/sources/upload.html", context)


def _report(source: KnowledgeSource, page_number: str | None) -> dict[str, Any]:
    """The latest refresh's figures, and the pages that need a word, with failures first."""
    pages = source.pages.exclude(outcome__in=(Outcome.PENDING, Outcome.LISTED))
    if source.state == State.WAITING and not source.is_uploaded:
        pages = pages.none()  # They are the last refresh's.
    counts = dict(pages.values_list("outcome").annotate(Count("pk")))
    urgency = Case(When(outcome=Outcome.FAILED, then=0), When(outcome=Outcome.LEFT_OUT, then=2), default=1)
    remarked = pages.filter(~Q(reason="") | Q(is_draft=True)).defer("upload").order_by(urgency, "pk")
    query = urlencode({"tenant__id__exact": source.tenant_id, "origin": source.origin})
    return {
        "counts": ", ".join(f"{counts[name]:,} {name}" for name in Outcome.values if name in counts),
        "remarked": Paginator(remarked, SHOWN_PAGES).get_page(page_number),
        "article_count": Article.objects.filter(tenant=source.tenant_id, origin=source.origin).count(),
        "articles_link": f"{reverse('admin:agents_article_changelist')}?{query}",
    }
