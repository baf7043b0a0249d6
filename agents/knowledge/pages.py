"""An article's public page. It is rendered once, in a child process, since a long one takes seconds."""

import hashlib
import logging
import threading
from collections import OrderedDict
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.cache import get_conditional_response
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from agents.models import Article
from chatsite.lib import article_text
from chatsite.lib.direction import direction_of, keep_in_order
from chatsite.lib.rates import Rate
from chatsite.lib.texts import ENGLISH, catalogues
from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Child, Lane, Limits, Refused
from chatsite.tenants.access.throttle import network_of, throttle
from chatsite.tenants.scope import all_tenants
from chatsite.web.error_pages import notice_page
from chatsite.web.problems import Problem

logger = logging.getLogger(__name__)

VIEWS_FROM_ONE_ADDRESS = Rate(120, 60)
KEPT_BYTES = 32 * 2**20
RENDERING = Limits(megabytes=1024, seconds=20)

_Version = tuple[object, ...]


class _RecentPages:
    """A cache of rendered pages, limited in bytes.

    Django's cache counts entries, and large pages would crowd the rate limits out of Redis.
    """

    def __init__(self) -> None:
        self._pages: OrderedDict[_Version, tuple[bytes, str]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, version: _Version) -> tuple[bytes, str] | None:
        with self._lock:
            if version in self._pages:
                self._pages.move_to_end(version)
            return self._pages.get(version)

    def add(self, version: _Version, content: bytes) -> tuple[bytes, str]:
        page = content, f'"{hashlib.sha256(content).hexdigest()[:32]}"'
        with self._lock:
            self._pages[version] = page
            self._size += len(content)
            while self._size > KEPT_BYTES:
                _, (oldest, _) = self._pages.popitem(last=False)
                self._size -= len(oldest)
        return page


_recent = _RecentPages()
_renderers = Lane(at_once=2)


@require_safe
def article_page(request: HttpRequest, public_id: UUID) -> HttpResponse:
    """Serve a published article. It is looked up every time, so that unpublishing takes effect at once."""
    article = _published(public_id, with_body=False)
    try:
        database.wait_for(
            throttle, request, "help", f"{article.tenant_id} {network_of(request)}", VIEWS_FROM_ONE_ADDRESS
        )
        content, tag = _recent.get(_version(article)) or _render_once(article)
    except Problem as problem:
        return _try_later(request, problem.status, problem.headers["Retry-After"])
    except Refused:
        return _try_later(request, 503, "10")
    response = HttpResponse(content, headers={"ETag": tag, "Cache-Control": "no-cache"})
    return get_conditional_response(request, etag=tag, response=response) or response


def _published(public_id: UUID, *, with_body: bool) -> Article:
    with all_tenants():
        articles = Article.objects.filter(is_published=True, tenant__is_active=True).select_related("tenant")
        article = (articles if with_body else articles.defer("body")).filter(public_id=public_id).first()
    if article is None:
        raise Http404
    return article


def _version(article: Article) -> _Version:
    return article.public_id, article.updated_at, article.tenant.name, _language_of(article)


def _render_once(article: Article) -> tuple[bytes, str]:
    with _renderers.turn(article.tenant_id):
        if page := _recent.get(_version(article)):
            return page
        article = _published(article.public_id, with_body=True)  # It may have changed during the wait.
        if page := _recent.get(_version(article)):
            return page
        direction = direction_of(f"{article.title} {article.body}")
        context = {
            "title": article.title,
            "language": _language_of(article),
            "byline": _byline(article),
            "direction": direction,
            "heading": keep_in_order(article.title, direction),
            "body": keep_in_order(_body_as_html(article), direction),
        }
        return _recent.add(_version(article), render_to_string("article.html", context).encode())


def _language_of(article: Article) -> str:
    return article.language or article.detected_language


def _byline(article: Article) -> SafeString:
    """The words that name the help centre, in the article's language if there are any."""
    language = _language_of(article)
    if "pages.help_centre" not in catalogues().get(language, {}):
        language = ENGLISH
    words = escape(catalogues()[language]["pages.help_centre"])
    named = SafeString(words.replace("{shop}", format_html("<bdi>{}</bdi>", article.tenant.name)))
    direction = direction_of(words.replace("{shop}", ""))
    return format_html('<span lang="{}" dir="{}">{}</span>', language, direction, named)


def _body_as_html(article: Article) -> SafeString:
    try:
        with Child() as child:
            return SafeString(child.call(RENDERING, article_text.as_html, article.body))
    except (Refused, article_text.TooLong) as cause:
        logger.warning("Article %s is shown as plain text. %s", article.pk, cause)
        return format_html("<pre>{}</pre>", article_text.without_comments(article.body))


def _try_later(request: HttpRequest, status: int, seconds: str) -> HttpResponse:
    response = notice_page(request, "busy", status)
    response["Retry-After"] = seconds
    return response
