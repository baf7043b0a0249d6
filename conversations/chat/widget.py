"""The chat on a shop's own site: a small script, and the chat page in a frame."""

import functools
import json
import time
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

import jwt
import rcssmin
import rjsmin
from csp.constants import SELF
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.templatetags.static import static
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from chatsite.runtime import database
from chatsite.tenants.access.callers import identify
from chatsite.tenants.access.storefronts import admits_guests, storefronts
from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Customer, Storefront, Tenant, TokenIssuer
from chatsite.tenants.scope import tenant_scope
from chatsite.web.language import language_of
from chatsite.web.problems import Problem
from chatsite.web.site import site_url
from conversations import strings
from conversations.chat.pages import CARD_TEXTS, chat_context, render_chat, script_texts
from conversations.chat.product_images import image_policy

SOURCES = Path(__file__).parents[1] / "static/chat"


@require_safe
@gzip_page
@vary_on_headers("Accept-Language")
def script(request: HttpRequest, tenant: str) -> HttpResponse:
    """Serve the launcher script, which is all that a page loads while the widget is closed."""
    storefront = _storefront(tenant)
    if not _is_allowed(request, storefront):
        return _refusal()
    body = _joined("launcher", "guard", "storage", "signin", "button", "main")
    labels = _labels(storefront)
    # There is no room for the note's texts in every language. They are the browser's until the panel has loaded.
    note = strings.for_request(request, storefront)
    styles = Template(_styles("launcher")).substitute(colour=storefront.colour, text_colour=storefront.text_colour)
    arguments = _arguments(tenant, storefront.origins, labels, note["chat_down"], note["close"], styles)
    return _javascript(f"((tenant,origins,labels,down,close,styles)=>{{{body}}})({arguments})")


@require_safe
@gzip_page
@vary_on_headers("Accept-Language")
def panel(request: HttpRequest, tenant: str) -> HttpResponse:
    """The module that the script imports to show the frame. Only a listed origin is allowed to import it."""
    body = _joined("panel", "place", "frame", "main")
    texts = strings.for_request(request, _storefront(tenant))
    wordings = [texts[name] for name in ("loading", "chat_down", "retry", "close")]
    arguments = _arguments(tenant, wordings, _styles("panel"))
    return _javascript(f"export const start=page=>((launcher,tenant,wordings,styles)=>{{{body}}})(page,{arguments})")


@require_safe
@gzip_page
def cards(request: HttpRequest, tenant: str) -> HttpResponse:
    """The module that draws order and product cards, with its styles and texts, so that one request brings them all."""
    texts = strings.for_page(language_of(request), _storefront(tenant))
    texts = {name: text for name, text in texts.items() if name.startswith(CARD_TEXTS) or name in ("lang", "dir")}
    helpers = f"import{{RIGHT_TO_LEFT,directionOf,element,icon}}from{_arguments(static('chat/dom.js'))};"
    given = f"const[texts,styles,isolating]=[{_arguments(texts, _styles('data_cards'), static('chat/isolating.js'))}];"
    return _javascript(helpers + given + _joined("data_cards", "formats", "parts", "order", "product", "main"))


@require_safe
@gzip_page
@vary_on_headers("Accept-Language")
def page_texts(request: HttpRequest, tenant: str) -> HttpResponse:
    """What an open chat page needs to change its language."""
    texts = strings.for_page(language_of(request), _storefront(tenant))
    labels = {name: text for name, text in texts.items() if not name.startswith(CARD_TEXTS)}
    document = {"labels": labels, "config": script_texts(tenant, texts)}
    return JsonResponse(document, headers={"Cache-Control": "private, max-age=300"})


@require_safe
@gzip_page
@never_cache
@xframe_options_exempt
def frame(request: HttpRequest, tenant: str) -> HttpResponseBase:
    """Serve the chat page for the widget's frame. It holds no customer's data: the page around it gives credentials."""
    storefront = _storefront(tenant)
    if not _is_allowed(request, storefront):
        return _refusal()
    context = chat_context(request, storefront)
    embedding = {"origins": storefront.origins, "allowsGuests": admits_guests(storefront, request), "tenant": tenant}
    context["config"]["embedding"] = embedding | {"isPreview": "preview" in request.GET}
    context["config"]["offersMail"] = mail.is_available(storefront.tenant)
    policy = {"frame-ancestors": [SELF, *storefront.origins], **image_policy(storefront.tenant.pk)}
    return render_chat(request, context, policy)


@require_safe
@never_cache
def demo_storefront(request: HttpRequest) -> HttpResponse:
    """Serve a sample shop page with the widget on it."""
    tenant, customer = _demo_visitor(request)
    return render(request, "demo_storefront.html", {"shop": tenant.name, "customer": customer})


@require_safe
@never_cache
def demo_token(request: HttpRequest) -> HttpResponse:
    """Issue a token for the signed-in demo customer, as a shop's own server would."""
    tenant, customer = _demo_visitor(request)
    with tenant_scope(tenant.pk):
        issuer = TokenIssuer.objects.first()
    token = ""
    if customer and issuer:
        token = jwt.encode({"iss": "demo", "sub": customer.external_id, "exp": time.time() + 3600}, issuer.secret)
    return HttpResponse(token, "text/plain")


def _demo_visitor(request: HttpRequest) -> tuple[Tenant, Customer | None]:
    tenant = _storefront("demo").tenant
    if not tenant.is_demo:
        raise Http404
    try:
        caller = database.wait_for(identify, request)
    except Problem:
        return tenant, None
    is_signed_in = caller.credential == "session" and caller.tenant.pk == tenant.pk
    return tenant, caller.customer if is_signed_in else None


def _storefront(slug: str) -> Storefront:
    try:
        return database.wait_for(storefronts.get, slug)
    except Problem:
        raise Http404 from None


def _is_allowed(request: HttpRequest, storefront: Storefront) -> bool:
    """Whether the request comes from a listed origin. A page can hide its origin, so the browser checks again."""
    scheme, _, rest = (request.headers.get("Origin") or request.headers.get("Referer", "")).partition("://")
    host = rest.partition("/")[0]
    own_hosts = (request.get_host(), urlsplit(site_url(request=request)).netloc)
    return not scheme or host in own_hosts or f"{scheme}://{host}" in storefront.origins


def _refusal() -> HttpResponse:
    return Problem(403, "origin_not_allowed", "This site is not among those that may show the widget.").response()


def _javascript(source: str) -> HttpResponse:
    headers = {"Cache-Control": "private, max-age=300", "Cross-Origin-Resource-Policy": "cross-origin"}
    return HttpResponse(source, "text/javascript; charset=utf-8", headers=headers)


def _labels(storefront: Storefront) -> dict[str, str]:
    """The button's text in every language, since only the script can see which one the page is in."""
    return {language: strings.in_language(language, storefront)["launcher"] for language in strings.catalogues()}


def _arguments(*values: object) -> str:
    return ",".join(json.dumps(value, ensure_ascii=False, separators=(",", ":")) for value in values)


@functools.cache
def _joined(folder: str, *names: str) -> str:
    sources = [(SOURCES / folder / f"{name}.js").read_text(encoding="utf-8") for name in names]
    return str(rjsmin.jsmin("\n".join(sources)))


@functools.cache
def _styles(folder: str) -> str:
    return str(rcssmin.cssmin((SOURCES / folder / "styles.css").read_text(encoding="utf-8")))
