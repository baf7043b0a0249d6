"""Events of OpenAI's Responses API, for a fake server to send."""

CALL = {
    "type": "function_call",
    "call_id": "call_1",
    "name": "get_order_status",
    "arguments": '{"order_number":"ORD-1001"}',
}


def event(kind, **fields):
    return {"type": f"response.{kind}", **fields}


def text(words):
    return event("output_text.delta", delta=words)


COMPLETED = event("completed", response={"usage": {"input_tokens": 10, "output_tokens": 5}})
