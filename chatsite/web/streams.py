"""What a streaming view needs from the site."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, TypeVar

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from chatsite.web.problems import Problem

View = TypeVar("View", bound=Callable[..., Awaitable[HttpResponseBase]])

_UNBUFFERED = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-cache, no-store, no-transform",
    "Content-Encoding": "identity",
    "X-Accel-Buffering": "no",
}


def streaming_route(view: View, refuse: Callable[[Problem], HttpResponse] = Problem.response) -> View:
    """Send an async view's requests past the middleware list. It must check credentials and CSRF itself."""
    attributes: dict[str, Any] = {"streams": True, "csrf_exempt": True, "refuse": refuse}
    vars(view).update(attributes)
    return view


class EventStreamResponse(StreamingHttpResponse):
    """A stream of server-sent events that proxies are told not to buffer."""

    def __init__(self, frames: AsyncGenerator[bytes, None], release: Callable[[], None]) -> None:
        """`release` runs when the connection ends, which may be before `frames` has started."""
        super().__init__(frames, headers=_UNBUFFERED)
        self.frames = frames
        self.release = release
