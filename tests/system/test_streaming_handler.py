"""The streaming handler calls middleware's hooks by hand. These tests fail when that stops being all they do."""

import asyncio

import pytest
from django.core import checks
from django.http import HttpResponse
from django.urls import path, resolve
from django.utils.module_loading import import_string

from chatsite.server.streaming import NON_BLOCKING_MIDDLEWARE, StreamingHandler


async def view(request):
    return HttpResponse("Hello")


urlpatterns = [path("hello", view)]


@pytest.fixture
def hooked(exported, settings):
    """The middleware that the chat routes run, with telemetry on and every security header set."""
    settings.ROOT_URLCONF, settings.ALLOWED_HOSTS = __name__, ["testserver"]
    settings.SECURE_SSL_REDIRECT, settings.SECURE_HSTS_SECONDS = True, 60
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if name.startswith(NON_BLOCKING_MIDDLEWARE)]
    return settings.MIDDLEWARE


def served_by_hand(scheme):
    async def serve():
        incoming, sent = asyncio.Queue(), asyncio.Queue()
        incoming.put_nowait({"type": "http.request"})
        headers = [(b"host", b"testserver")]
        scope = {"type": "http", "method": "GET", "scheme": scheme, "path": "/hello", "headers": headers}
        await StreamingHandler().serve(resolve("/hello"), scope, incoming.get, sent.put)
        return sent.get_nowait()

    start = asyncio.run(serve())
    return start["status"], {name.decode(): value.decode() for name, value in start["headers"]}


@pytest.mark.parametrize(("scheme", "status"), [("https", 200), ("http", 301)])
def test_the_response_and_its_span_are_those_of_djangos_handler(hooked, exported, client, scheme, status):
    exported.spans.clear()
    expected = client.get("/hello", secure=scheme == "https")
    assert served_by_hand(scheme) == (status, dict(expected.headers))
    djangos, ours = exported.spans.get_finished_spans()
    assert ours.attributes["http.status_code"] == djangos.attributes["http.status_code"] == status
    if status == 200:
        assert ours.name == djangos.name == "GET hello"


def test_the_middleware_has_no_hook_that_the_handler_does_not_know(hooked):
    hooks = [{name for name in dir(import_string(each)) if name.startswith("process_")} for each in hooked]
    # The chat views catch their own exceptions, so Django would not call process_exception either.
    assert hooks == [
        {"process_request", "process_view", "process_exception", "process_response"},
        {"process_request", "process_response"},
    ]


def skipped():
    return [message.msg for message in checks.run_checks() if message.id == "chatsite.W002"]


def test_a_check_names_added_middleware_that_the_chat_routes_skip(exported, settings):
    assert skipped() == []
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.middleware.gzip.GZipMiddleware"]
    assert skipped() == ["django.middleware.gzip.GZipMiddleware is in MIDDLEWARE, but the chat routes skip it."]
