"""The validator for URLs that are typed into the admin. A released migration names it here, so it cannot move."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from chatsite.web.addresses import is_allowed_address, is_allowed_name


def validate_reachable(url: str) -> None:
    """Refuse a URL that plainly names a private address. Host names are checked later, on connecting."""
    with suppress(ValueError):
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        if not (is_allowed_name(host, port) or is_allowed_address("127.0.0.1" if host == "localhost" else host)):
            raise ValidationError("This is a private address. The operator must list it in ALLOWED_PRIVATE_HOSTS.")
