"""Which of the languages that have texts a request asks for."""

from django.http import HttpRequest
from django.utils.translation.trans_real import parse_accept_lang_header

from chatsite.lib.texts import ENGLISH, catalogues


def asked_language(request: HttpRequest) -> str:
    """Return the first language that has texts, of `?lang=` and then Accept-Language, or else nothing."""
    accepted = parse_accept_lang_header(request.META.get("HTTP_ACCEPT_LANGUAGE", ""))
    chosen = request.GET.get("lang", "") if request.META.get("QUERY_STRING") else ""
    wanted = [chosen.lower().replace("_", "-"), *(tag for tag, quality in accepted if quality)]
    return next((name for tag in wanted for name in (tag, tag.partition("-")[0]) if name in catalogues()), "")


def language_of(request: HttpRequest) -> str:
    return asked_language(request) or ENGLISH
