"""A stand-in for a provider that counts what it is sent and keeps its own bill."""

import json
import re
import unicodedata

from tests.support.fakes.models import Response, chunk, fragment, sse


def by_pieces(text):
    """Like common tokenizers: a word is a token or two, while each digit and mark is one."""
    return len(re.findall(r""" ?[A-Za-z]{1,7}|["{}\[\]:, ]{2,4}|\S""", text))


def by_bytes(text):
    """The most that a tokenizer can make of a text."""
    return len(unicodedata.normalize("NFKC", text).encode())


class Provider:
    """Pass it to `FakeServer.will`. It looks up an order that is named, and answers anything else at once."""

    def __init__(self, count=by_pieces, seconds=0.05):
        self.count, self.seconds, self.bills = count, seconds, []

    def __call__(self, body):
        if "input" in body:
            return self._embed(body["input"])
        parts = [f"<{m['role']}>{m['content'] or ''}{json.dumps(m.get('tool_calls', ''))}" for m in body["messages"]]
        usage = {"prompt_tokens": self.count(json.dumps(body.get("tools")) + "".join(parts)), "completion_tokens": 20}
        self.bills.append(sum(usage.values()))
        last = body["messages"][-1]
        if "response_format" in body:
            pieces = [chunk(content='{"reason": "It is.", "holds": true}')]
        elif last["role"] == "user" and "ORD-1001" in last["content"]:
            pieces = [fragment("get_order_status", '{"order_number": "ORD-1001"}', index=0, id="a")]
        elif last["role"] == "user" and "policy" in last["content"]:
            pieces = [fragment("search_help_center", '{"query": "returns"}', index=0, id="a")]
        else:
            pieces = [chunk(content="Happy to help "), chunk(content="with shipping.")]
        return sse(self.seconds, *pieces, chunk("stop", usage))

    def _embed(self, texts):
        self.bills.append(tokens := sum(map(self.count, texts)))
        data = [{"index": index, "object": "embedding", "embedding": [1.0, 0.0]} for index in range(len(texts))]
        reply = {"data": data, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}
        return Response([json.dumps(reply).encode()], headers={"content-type": "application/json"})
