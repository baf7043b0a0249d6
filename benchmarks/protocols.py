"""How to ask one question in each protocol, and how to read the answer's text."""

import json
from collections.abc import Callable
from typing import NamedTuple
from uuid import uuid4


class Protocol(NamedTuple):
    path: str
    body: Callable[[str], dict]
    piece: Callable[[dict], str]

    def text(self, stream: bytes) -> str:
        lines = (line for line in stream.splitlines() if line.startswith(b"data:") and b"{" in line)
        return "".join(self.piece(json.loads(line[5:])) for line in lines)


def user(text: str) -> dict:
    return {"role": "user", "content": text}


def agui_input(text: str) -> dict:
    ids = {"threadId": str(uuid4()), "runId": str(uuid4())}
    rest = {"state": {}, "tools": [], "context": [], "forwardedProps": {}}
    return {**ids, "messages": [{"id": str(uuid4()), **user(text)}], **rest}


def rpc(method: str, **params: object) -> dict:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def a2a_piece(event: dict) -> str:
    update = event["result"].get("artifactUpdate")
    return update["artifact"]["parts"][0]["text"] if update else ""


PROTOCOLS = {
    "native": Protocol("/api/chat", lambda text: {"message": text}, lambda event: event.get("text", "")),
    "resumable": Protocol(
        "/api/chat", lambda text: {"message": text, "resumable": True}, lambda event: event.get("text", "")
    ),
    "completions": Protocol(
        "/v1/chat/completions",
        lambda text: {"model": "support", "stream": True, "messages": [user(text)]},
        lambda event: "".join(choice["delta"].get("content") or "" for choice in event.get("choices", [])),
    ),
    "responses": Protocol(
        "/v1/responses",
        lambda text: {"model": "support", "stream": True, "input": text},
        lambda event: event["delta"] if event["type"] == "response.output_text.delta" else "",
    ),
    "agui": Protocol(
        "/agui", agui_input, lambda event: event["delta"] if event["type"] == "TEXT_MESSAGE_CONTENT" else ""
    ),
    "a2a": Protocol(
        "/a2a",
        lambda text: rpc(
            "SendStreamingMessage", message={"messageId": str(uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
        ),
        a2a_piece,
    ),
    "mcp": Protocol(
        "/mcp",
        lambda text: rpc("tools/call", name="ask_support", arguments={"message": text}, _meta={"progressToken": 1}),
        lambda event: event.get("params", {}).get("message", ""),
    ),
}
