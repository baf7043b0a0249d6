from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from agents.models import Article
from chatsite.tenants.markdown import render_markdown
from chatsite.tenants.scope import all_tenants


@require_safe
def article_page(request: HttpRequest, public_id: UUID) -> HttpResponse:
    with all_tenants():
        published = Article.objects.filter(is_published=True, tenant__is_active=True).select_related("tenant")
        if (article := published.filter(public_id=public_id).first()) is None:
            raise Http404
    context = {"title": article.title, "shop": article.tenant.name, "body": render_markdown(article.body, links=True)}
    return render(request, "article.html", context)


urlpatterns = [path("help/<uuid:public_id>", article_page, name="article")]
