"""Stand-ins for a model: a provider in this process, and a server on loopback."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.core import Finish, TextDelta, ToolCall, Usage

USAGE = Usage(10, 5)


def call(name, /, **arguments):
    return ToolCall(name, json.dumps(arguments))


def says(*pieces):
    return [*pieces, Finish("stop", USAGE)]


def calls(name, /, **arguments):
    return [call(name, **arguments), Finish("tool_calls", USAGE)]


class Gate:
    """Holds a reply at one point until the test opens it."""

    def __init__(self):
        self.arrivals, self.is_open = 0, False

    def open(self):
        self.is_open = True

    async def wait(self):
        self.arrivals += 1
        while not self.is_open:
            await asyncio.sleep(0.005)


class FakeModel:
    """Gives its replies in turn and repeats the last. A reply is a list of steps, or a function of the request."""

    def __init__(self):
        self.replies, self.requests, self.open_streams = [says("Hello ", "there.")], [], 0

    def will(self, *replies):
        self.replies = list(replies)

    async def stream(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        self.open_streams += 1
        try:
            for step in reply(request) if callable(reply) else reply:
                await asyncio.sleep(0)
                if isinstance(step, BaseException):
                    raise step
                if isinstance(step, Gate):
                    await step.wait()
                elif isinstance(step, float):
                    await asyncio.sleep(step)
                else:
                    yield TextDelta(step) if isinstance(step, str) else step
        finally:
            self.open_streams -= 1

    def tool_result(self, index=-1):
        return json.loads([m for m in self.requests[index].messages if m.role == "tool"][-1].text)

    def dialogue(self, index=-1):
        return [(m.role, m.text) for m in self.requests[index].messages if m.role != "system"]


@dataclass
class Response:
    pieces: list
    """Bytes to send and seconds to wait."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    complete: bool = True


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    data: bytes


def chunk(finish=None, usage=None, **delta):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return {"id": "r1", "model": "mock-1", "choices": choices, "usage": usage}


def sse(*events, done=True):
    frames = [
        event if isinstance(event, bytes | float) else f"data: {json.dumps(event)}\n\n".encode() for event in events
    ]
    return Response(frames + [b"data: [DONE]\n\n"] * done)


def sse_text(*words):
    return sse(*(chunk(content=word) for word in words), chunk("stop", {"prompt_tokens": 10, "completion_tokens": 5}))


def fragment(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def sse_call(name="get_order_status", arguments='{"order_number": "ORD-1001"}'):
    return sse(fragment(name, arguments, index=0, id="call_1"), chunk("tool_calls"))


def refusal(status, message, **fields):
    return Response([json.dumps({"error": {"message": message, **fields}}).encode()], status)


class FakeServer(ThreadingHTTPServer):
    """Gives its responses in turn and repeats the last. One may be a function of the request's body."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.responses, self.received, self.open_streams = [sse_text("Hello ", "there.")], [], []
        self.url, self.connections = f"http://127.0.0.1:{self.server_port}", set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *responses):
        self.responses = list(responses)

    @property
    def bodies(self):
        return [request.body for request in self.received]

    def handle_error(self, request, client_address):
        pass  # Clients are meant to hang up on it.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self)
        try:
            super().handle()
        finally:
            self.server.connections.remove(self)

    def do_POST(self):
        server = self.server
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(data) if data.startswith(b"{") else {}
        server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body, data))
        response = server.responses.pop(0) if len(server.responses) > 1 else server.responses[0]
        response = response(body) if callable(response) else response
        self.send_response(response.status)
        for name, value in {"transfer-encoding": "chunked", "connection": "close", **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        server.open_streams.append(self)
        try:
            for piece in response.pieces:
                if isinstance(piece, float):
                    time.sleep(piece)
                elif piece:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
            if response.complete:
                self.wfile.write(b"0\r\n\r\n")
        finally:
            server.open_streams.remove(self)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
