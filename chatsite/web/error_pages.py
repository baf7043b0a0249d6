"""Django's last-resort error views: a page for browsers, a problem document for programs."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from chatsite.lib.direction import direction_of
from chatsite.lib.texts import ENGLISH, Text, catalogues
from chatsite.runtime import database, disk
from chatsite.web import problems
from chatsite.web.language import language_of
from chatsite.web.uploads import UploadLost


def notice_page(request: HttpRequest, name: str, status: int = 200) -> HttpResponse:
    """A page with the title and the text that `[pages]` has under this name, in the browser's language."""
    language = language_of(request)
    title, text = (Text(f"pages.{name}.{part}").in_language(language) for part in ("title", "text"))
    return _page(title, text, status, language)


def problem_page(request: HttpRequest, name: str, problem: problems.Problem) -> HttpResponse:
    """A page for a problem, under the title that `[pages]` has by this name."""
    language = language_of(request)
    # The chat's general words for a code are of more use to a customer than English details.
    detail = catalogues()[language].get(f"error_{problem.code}") if language != ENGLISH else None
    title = Text(f"pages.{name}.title").in_language(language)
    return _page(title, detail or problem.in_language(language).detail, problem.status, language)


def _page(title: str, text: str, status: int, language: str = ENGLISH) -> HttpResponse:
    context = {"title": title, "text": text, "t": {"lang": language, "dir": direction_of(f"{title} {text}")}}
    return HttpResponse(render_to_string("notice.html", context), status=status, headers={"Vary": "Accept-Language"})


def _wants_a_page(request: HttpRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "")


def _answer(request: HttpRequest, name: str, problem: problems.Problem) -> HttpResponse:
    return problem_page(request, name, problem) if _wants_a_page(request) else problem.response()


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    problem = problems.invalid("The request is malformed, or its host name is not in ALLOWED_HOSTS.")
    # The URL may be what is malformed, so it is not read for a language.
    return _page("Bad request", problem.detail, problem.status) if _wants_a_page(request) else problem.response()


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, "not_found", problems.not_found("page"))


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, UploadLost):
        return _answer(request, "sorry", error)
    if database.lost_to_a_deletion(error):
        return _answer(request, "not_saved", problems.deleted_meanwhile())
    if disk.is_full(error):
        problem = problems.Problem(507, "disk_full", "The server's disk is full, so this could not be finished.")
        return _answer(request, "sorry", problem)
    return _answer(request, "sorry", problems.internal_error())


def locked_out(request: HttpRequest, *details: object) -> HttpResponse:
    return _page("Too many attempts", "Please wait 15 minutes before you try to log in again.", 429)
