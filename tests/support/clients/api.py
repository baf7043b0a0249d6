"""An API client on a real socket."""

import json
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import httpx
from django.db import connections


class Event(NamedTuple):
    type: str
    data: dict
    id: str | None = None


def read_events(response):
    fields, buffer = {}, b""
    for data in response.iter_bytes():
        *lines, buffer = (buffer + data).split(b"\n")
        for line in lines:
            name, _, value = line.decode().partition(": ")
            if line:
                fields[name] = value
            elif "data" in fields:
                data = fields["data"] if fields["data"] == "[DONE]" else json.loads(fields["data"])
                yield Event(fields.get("event"), data, fields.get("id"))
                fields = {}


class Answer:
    def __init__(self, events):
        self.events = list(events)
        self.types = [event.type for event in self.events]
        self.text = "".join(data["text"] for data in self.all("delta"))
        self.tools = [data["tool"] for data in self.all("tool")]
        assert self.types[0] == "conversation"
        assert [kind for kind in self.types if kind in ("done", "error")] == self.types[-1:]
        self.conversation, self.run = self.events[0].data["conversationId"], self.events[0].data["runId"]
        self.approval = next((data["approvalId"] for data in self.all("approval")), None)
        self.ending = self.events[-1].data
        self.outcome = self.ending.get("code") or self.ending["finishReason"]

    def all(self, kind):
        return [event.data for event in self.events if event.type == kind]


class Client(httpx.Client):
    def __init__(self, base_url, key=None, **headers):
        self.key = key
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        limits = httpx.Limits(max_connections=None)
        super().__init__(base_url=base_url, headers=headers, timeout=30, verify=False, trust_env=False, limits=limits)

    def send_message(self, message="Hello", conversation=None, **fields):
        return self.post("/api/chat", json={"message": message, "conversationId": conversation, **fields})

    def ask(self, message="Hello", conversation=None, **fields):
        response = self.send_message(message, conversation, **fields)
        assert response.status_code == 200, response.text
        return Answer(read_events(response))

    def decide(self, approval, approve, **fields):
        response = self.post(f"/api/approvals/{approval}", json={"approve": approve, **fields})
        assert response.status_code == 200, response.text
        return Answer(read_events(response))

    def status_of_upload(self, path, chunks, length=None):
        """Stops sending once the server has answered, which httpx would not."""
        size = f"Content-Length: {length}" if length else "Transfer-Encoding: chunked"
        with socket.create_connection((self.base_url.host, self.base_url.port), 10) as connection:
            connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{size}\r\n\r\n".encode())
            for chunk in chunks:
                if select.select([connection], [], [], 0)[0]:
                    break
                connection.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            return int(connection.recv(12)[9:])

    @contextmanager
    def asking(self, message="Hello", conversation=None, **fields):
        """The events as they come. Leaving the block hangs up."""
        body = {"message": message, "conversationId": conversation, **fields}
        with self.stream("POST", "/api/chat", json=body) as response:
            assert response.status_code == 200, response.read()
            yield read_events(response)


def until(events, kind):
    return next(event for event in events if event.type == kind)


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.01)
    return result


def at_once(count, action):
    def act(number):
        try:
            return action(number)
        finally:
            connections.close_all()  # The pool is shared with the server under test.

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


def assert_problem(response, status, code=None):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status and problem["title"] and problem["detail"]
    assert code in (None, problem["code"])
    return problem["detail"]


def assert_valid_history(messages):
    """As the strictest servers want it: turns alternate, nothing is empty, and each call has its result."""
    dialogue = [message for message in messages if message.role != "system"]
    allowed, unanswered = {"user"}, []
    for message in dialogue:
        assert message.role in allowed, [m.role for m in dialogue]
        assert message.text.strip() or message.calls
        if message.role == "tool":
            assert message.call_id == unanswered.pop(0)
        unanswered += [call.id for call in message.calls]
        allowed = {"tool"} if unanswered else {"user"} if message.role == "assistant" else {"assistant"}
    assert not unanswered
