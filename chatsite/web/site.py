"""The address at which people reach this installation."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "::ffff:127.0.0.1")
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")


def site_url(path: str = "", request: HttpRequest | None = None) -> str:
    """Return a path's absolute URL: under PUBLIC_URL, or else the request's host, or else this machine."""
    local = f"{request.scheme}://{request.get_host()}" if request else f"http://127.0.0.1:{settings.PORT}"
    return (settings.PUBLIC_URL or local) + path


def is_local(request: HttpRequest) -> bool:
    """Whether the site is unpublished, and the request comes straight from the machine that it runs on."""
    hosts = (urlsplit(site_url()).hostname, urlsplit(f"//{request.get_host()}").hostname)
    is_proxied = bool(settings.TRUSTED_PROXIES) or any(name in request.headers for name in _PROXY_HEADERS)
    return not is_proxied and all(host in _LOOPBACK for host in (*hosts, request.META.get("REMOTE_ADDR")))
