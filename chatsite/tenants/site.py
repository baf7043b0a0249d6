"""The address at which people reach this installation."""

from django.conf import settings
from django.http import HttpRequest


def site_url(path: str = "", request: HttpRequest | None = None) -> str:
    local = f"{request.scheme}://{request.get_host()}" if request else f"http://127.0.0.1:{settings.PORT}"
    return (settings.PUBLIC_URL or local) + path
