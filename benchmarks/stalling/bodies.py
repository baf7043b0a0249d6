"""A case's request in each protocol, filled up to the largest body that is taken."""

import json
from typing import Any

from stalling.cases import Case

ROOM = 1024 * 1024 - 2000
CLIENT_TOOL = "read_page"
PATHS = {"chat": "/api/chat", "completions": "/v1/chat/completions", "responses": "/v1/responses"}


def request(case: Case, message: str, conversation: str | None, thread: str) -> tuple[str, bytes]:
    """The path and the body. Its filling is scaled by the message's fullness."""
    count = int(60_000 * case.message.fullness)
    while True:
        path, document = _document(case, message, conversation, thread, count)
        body = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
        if len(body) <= ROOM or not count:
            return path, body
        count = int(count * ROOM / len(body) * 0.95)


def hostile_headers(case: Case, own: dict[str, str]) -> dict[str, str]:
    text = case.message.of_size(32_000).encode().decode("latin-1").replace("\n", " ")
    return {
        "cookie": {"cookie": f'a="{text}"'},
        "cookies": {"cookie": text.replace(" ", ";")},
        "content-type": own | {"content-type": f'a;b="{text}'},
        "token": {"authorization": f"Bearer {text[:4000]}.{text[:3900]}.a"},
        "others": own | dict.fromkeys(("idempotency-key", "origin", "traceparent", "last-event-id"), text[:7000]),
    }[case.header]


def _document(case: Case, message: str, conversation: str | None, thread: str, count: int) -> tuple[str, Any]:
    extra, streams = case.extra, case.manner != "whole"
    message += " " * count * 17 * (extra == "padding")
    earlier = {"resent": [message[:2000]] * (count // 100 * 2), "tiny": ["a"] * (count // 4 * 2)}.get(extra, [])
    messages: list[dict[str, Any]] = [
        {"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(earlier)
    ]
    parts = [{"text": message}, *[{"text": ""}] * count * (extra == "parts")]
    messages.append({"role": "user", "content": parts})
    flood = json.loads(case.flood)
    junk = {"values": {"a": [flood] * count * 5}, "keys": {f"_a{n}": 0 for n in range(count)}}.get(extra, {})
    schema = {"enum": [flood] * min(count, 30_000 // (len(case.flood) + 1))} if extra == "schema" else junk
    tool = {"name": CLIENT_TOOL, "parameters": schema}

    if case.protocol == "chat":
        document = {"message": message, "conversationId": conversation, "stream": streams, "resumable": True, **junk}
    elif case.protocol == "completions":
        document = {"model": "support", "messages": messages, "stream": streams, "tools": [{"function": tool}]}
    elif case.protocol == "responses":
        document = {"input": messages, "stream": streams, "tools": [tool]}
    elif case.protocol == "agui":
        named = [{"id": str(index), **entry} for index, entry in enumerate(messages)]
        context = [{"value": junk or text} for text in (earlier or [""])]
        document = {"threadId": thread, "runId": "1", "messages": named, "context": context}
        document["tools"] = [] if junk else [tool]
    else:
        if case.protocol == "a2a":
            method = "SendStreamingMessage" if streams else "SendMessage"
            params = {"message": {"messageId": "1", "role": "ROLE_USER", "parts": parts, "contextId": thread}, **junk}
        else:
            arguments = {"message": message, "conversationId": conversation, **junk}
            method, params = "tools/call", {"name": "ask_support", "arguments": arguments}
            params["_meta"] = {"progressToken": message if extra == "resent" else 1} if streams else {}
        document = {"jsonrpc": "2.0", "id": message if extra == "resent" else 1, "method": method, "params": params}
    return PATHS.get(case.protocol, f"/{case.protocol}"), document
