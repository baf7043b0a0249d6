"""The admin's pages for help-centre articles, and for the questions that no article answered."""

import re
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.contrib.admin.actions import delete_selected
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from agents.knowledge.gaps import close_gap
from agents.models import Article, KnowledgeGap
from chatsite.lib.article_text import cut_into_passages
from chatsite.lib.languages import NAMES
from chatsite.tenants.admin.base import RecordAdmin, TenantAdmin, transcript_link
from chatsite.tenants.admin.guard import once, own_transactions
from chatsite.tenants.models import Role


@admin.register(Article)
class ArticleAdmin(TenantAdmin):
    changed_by = Role.SUPPORT
    list_display = ("title", "written_in", "is_published", "is_imported", "updated_at", "tenant")
    list_filter = ("tenant", "is_published")
    list_select_related = ("tenant",)
    search_fields = ("title", "body")
    ordering = ("-id",)
    fields = ("tenant", "title", "body", "language", "url", "is_published")
    actions = ("delete_selected",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("body")

    def work_ahead(self, request: HttpRequest) -> None:
        once(cut_into_passages, request.POST.get("body", "").strip())

    def save_model(self, request: HttpRequest, obj: Article, form: Any, change: bool) -> None:
        obj.save(passages=once(cut_into_passages, obj.body))
        if re.fullmatch("[0-9]{1,18}", gap_id := request.GET.get("gap", "")):
            close_gap(int(gap_id), obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the articles for confirmation. Django would also load and list every passage."""
        titles = [str(article) for article in objs]
        return titles, {Article._meta.verbose_name_plural: len(titles)}, set(), []

    @own_transactions
    @admin.action(permissions=["delete"], description="Delete selected articles")
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        """Django's action, but outside the page's transaction, since a few articles may have thousands of passages."""
        return delete_selected(self, request, queryset)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for article in queryset:  # Each goes whole, in a short transaction of its own.
            article.delete()

    def view_on_site(self, article: Article) -> str:
        return reverse("article", args=[article.public_id])

    @admin.display(description="language")
    def written_in(self, article: Article) -> str | None:
        return NAMES.get(article.language or article.detected_language)

    @admin.display(description="imported", boolean=True)
    def is_imported(self, article: Article) -> bool:
        return bool(article.source)


@admin.register(KnowledgeGap)
class GapAdmin(RecordAdmin):
    list_display = ("question", "created_at", "tenant", "conversation", "answer")
    list_display_links = None
    list_filter = ("tenant", "created_at")
    list_select_related = ("tenant",)
    search_fields = ("question",)
    ordering = ("-id",)
    fields = ("question", "created_at")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_work_permission(request, obj)

    def conversation(self, gap: KnowledgeGap) -> str:
        return transcript_link(gap.conversation_id)

    def answer(self, gap: KnowledgeGap) -> str:
        query = urlencode({"tenant": gap.tenant_id, "title": gap.question[:200], "gap": gap.pk})
        return format_html(
            '<a class="text-link" href="{}?{}">Write an article</a>', reverse("admin:agents_article_add"), query
        )
