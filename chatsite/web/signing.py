"""Calls to a shop's own servers, signed as the Standard Webhooks specification lays out."""

import base64
import hashlib
import hmac
import time
from contextlib import aclosing
from typing import Any

import httpx
import msgspec

from chatsite.web import outbound

MAX_ANSWER_MEGABYTES = 2
MAX_ANSWER_BYTES = MAX_ANSWER_MEGABYTES * 2**20

SECRET_PREFIX = "whsec_"  # noqa: S105


async def post_signed(url: str, secret: str, message_id: str, document: Any) -> httpx.Response:
    """POST signed JSON. Give a retry the same `message_id`. Raises httpx's errors, and needs a deadline around it.

    Reading stops once the answer has more than `MAX_ANSWER_BYTES`, since its status may be all that is needed.
    """
    body, timestamp = msgspec.json.encode(document), str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, hashlib.sha256)
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": message_id,
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    client, content = outbound.Client(), bytearray()
    request = client.build_request("POST", url, content=body, headers=headers)
    async with aclosing(await client.send(request, stream=True)) as response:
        async for piece in response.aiter_raw():
            content += piece
            if len(content) > MAX_ANSWER_BYTES:
                break
    return httpx.Response(response.status_code, content=bytes(content))
