"""Settings and URLs with streams that fail after their first byte."""

from django.http import StreamingHttpResponse
from django.urls import path

from chatsite.settings import *  # noqa: F403
from chatsite.web.streams import EventStreamResponse, streaming_route

ROOT_URLCONF = __name__


async def failing():
    yield b"first"
    raise RuntimeError("injected")


@streaming_route
async def lean(request):
    return EventStreamResponse(failing(), lambda: None)


async def ordinary(request):
    return StreamingHttpResponse(failing())


urlpatterns = [path("lean", lean), path("ordinary", ordinary)]
