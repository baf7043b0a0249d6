"""The base of models that hold a signing secret."""

import base64
import secrets
from typing import Any

from django.db import models

from chatsite.lib.sealing import seal, unseal
from chatsite.web.signing import SECRET_PREFIX


class SigningSecret(models.Model):
    """A row that holds a generated secret, sealed, of which the shop's own server needs a copy."""

    PREFIX = SECRET_PREFIX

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
