"""Encryption of stored secrets, under keys derived from SECRET_KEY and SECRET_KEY_FALLBACKS."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac


class UnreadableSecret(Exception):
    """A stored secret was encrypted under a key that is no longer set."""


def _cipher() -> MultiFernet:
    keys = [
        salted_hmac("chatsite.sealing", "fernet", secret, algorithm="sha256").digest()
        for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    ]
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])


def seal(secret: str) -> str:
    """Encrypt a secret for storage."""
    return _cipher().encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str:
    """Decrypt what `seal` returned. Raises `UnreadableSecret`."""
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise UnreadableSecret(
            "The stored key was encrypted under another SECRET_KEY. Enter it again, or list the earlier "
            "SECRET_KEY in SECRET_KEY_FALLBACKS."
        ) from None
