"""Calls to a shop's own servers, signed as the Standard Webhooks specification lays out."""

import base64
import hashlib
import hmac
import secrets
import time
from contextlib import aclosing
from typing import Any

import httpx
import msgspec
from django.db import models

from chatsite.tenants import outbound
from chatsite.tenants.sealing import seal, unseal

MAX_ANSWER_MEGABYTES = 2
MAX_ANSWER_BYTES = MAX_ANSWER_MEGABYTES * 2**20


class SigningSecret(models.Model):
    PREFIX = "whsec_"

    sealed_secret = models.TextField(editable=False)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.sealed_secret = self.sealed_secret or seal(
            self.PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        )
        super().save(*args, **kwargs)

    @property
    def secret(self) -> str:
        return unseal(self.sealed_secret)

    def replace_secret(self) -> None:
        self.sealed_secret = ""
        self.save()


async def post_signed(url: str, secret: str, message_id: str, document: Any) -> httpx.Response:
    """A repeat has the same `message_id`. Raises httpx's errors, and needs a deadline around it.

    Reading stops once the answer has more than `MAX_ANSWER_BYTES`, since its status may be all that is needed.
    """
    body, timestamp = msgspec.json.encode(document), str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(SigningSecret.PREFIX))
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
