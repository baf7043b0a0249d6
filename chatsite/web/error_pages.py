"""Django's last-resort error views: a page for browsers, a problem document for programs."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from chatsite.runtime import database, disk
from chatsite.web import problems
from chatsite.web.uploads import UploadLost


def notice_page(title: str, text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(render_to_string("notice.html", {"title": title, "text": text}), status=status)


def _answer(request: HttpRequest, title: str, problem: problems.Problem) -> HttpResponse:
    if "text/html" in request.headers.get("Accept", ""):
        return notice_page(title, problem.detail, problem.status)
    return problem.response()


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    problem = problems.invalid("The request is malformed, or its host name is not in ALLOWED_HOSTS.")
    return _answer(request, "Bad request", problem)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, "Not found", problems.not_found("page"))


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, UploadLost):
        return _answer(request, "Sorry", error)
    if database.lost_to_a_deletion(error):
        return _answer(request, "Not saved", problems.deleted_meanwhile())
    if disk.is_full(error):
        problem = problems.Problem(507, "disk_full", "The server's disk is full, so this could not be finished.")
        return _answer(request, "Sorry", problem)
    return _answer(request, "Sorry", problems.internal_error())


def locked_out(request: HttpRequest, *details: object) -> HttpResponse:
    return notice_page("Too many attempts", "Please wait 15 minutes before you try to log in again.", 429)
