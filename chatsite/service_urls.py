"""Turns the URLs of the database and the mail server into Django's settings. No error shows a password."""

from collections.abc import Callable
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, unquote_plus, urlsplit

STARTTLS_PORTS = (25, 587, 2525, 2587)

_MAIL_BACKENDS = {
    "smtp": "smtp",
    "smtps": "smtp",
    "smtp+tls": "smtp",
    "smtp+ssl": "smtp",
    "consolemail": "console",
    "filemail": "filebased",
    "memorymail": "locmem",
    "dummymail": "dummy",
}
# In a database URL's query, these are for Django. Any other name is for the driver.
_DJANGO_OPTIONS = ("ATOMIC_REQUESTS", "AUTOCOMMIT", "CONN_HEALTH_CHECKS", "CONN_MAX_AGE", "DISABLE_SERVER_SIDE_CURSORS")


def url_of(*schemes: str) -> Callable[[str], str]:
    """Make a parser that accepts only a well-formed URL with one of these schemes."""

    def check(value: str) -> str:
        if value.partition("://")[0] not in schemes:  # The value is not quoted, since it may hold a password.
            raise ValueError(f"expected a URL that begins with {' or '.join(f'{each}://' for each in schemes)}")
        if not _is_well_formed(value):
            raise ValueError(
                "the URL is malformed. In a user name or password, write / as %2F, # as %23, ? as %3F, "
                "[ as %5B, ] as %5D and % as %25"
            )
        return value

    return check


def database_settings(value: str) -> dict[str, Any]:
    """Django's settings for the PostgreSQL database at a URL that `url_of` has accepted."""
    url = urlsplit(value)
    servers = _servers(url)
    database: dict[str, Any] = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": unquote_plus(url.path[1:]),
        "USER": unquote(url.username or ""),
        "PASSWORD": unquote(url.password or ""),
        "HOST": ",".join(host for host, _ in servers),
        "PORT": ",".join(str(port) for _, port in servers if port),
        "OPTIONS": {},
    }
    if database["NAME"].startswith("/"):  # The folder of a Unix socket comes before the name.
        database["HOST"], database["NAME"] = database["NAME"].rsplit("/", 1)
    for name, option in _query(url).items():
        if name.upper() in _DJANGO_OPTIONS:
            database[name.upper()] = {"True": True, "False": False, "None": None}.get(str(option), option)
        else:
            database["OPTIONS"][name] = option
    return database


def mail_settings(value: str) -> dict[str, Any]:
    """Django's settings for the mail server at this URL."""
    url = urlsplit(url_of(*_MAIL_BACKENDS)(value))
    if url.scheme.startswith("smtp") and (not url.hostname or url.path.strip("/") or url.fragment):
        raise ValueError("expected a URL like smtp+tls://user:password@host:587, with / in a password as %2F")
    mail: dict[str, Any] = {
        "EMAIL_BACKEND": f"django.core.mail.backends.{_MAIL_BACKENDS[url.scheme]}.EmailBackend",
        "EMAIL_HOST": url.hostname,
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_FILE_PATH": unquote_plus(url.path[1:]),
    }
    if url.scheme == "smtp+tls" or (url.scheme == "smtps" and url.port in STARTTLS_PORTS):
        mail["EMAIL_USE_TLS"] = True
    elif url.scheme in ("smtps", "smtp+ssl"):
        mail["EMAIL_USE_SSL"] = True
    for name, option in _query(url).items():
        if name.upper() in ("EMAIL_USE_TLS", "EMAIL_USE_SSL"):
            mail[name.upper()] = option
    default_port = 465 if mail.get("EMAIL_USE_SSL") else 587 if mail.get("EMAIL_USE_TLS") else 25
    return mail | {"EMAIL_PORT": url.port or default_port}


def _is_well_formed(value: str) -> bool:
    """An unescaped character ends a password early, and its rest would be taken for a port or a path and shown."""
    try:
        _servers(url := urlsplit(value))
    except ValueError:
        return False
    query_names = "".join(pair.partition("=")[0] for pair in url.query.split("&"))
    return not url.netloc or "@" not in url.path + query_names + url.fragment


def _servers(url: SplitResult) -> list[tuple[str, int | None]]:
    """Each host and its port, since PostgreSQL takes several. Raises `ValueError` if a port is not a number."""
    addresses = [urlsplit(f"//{address}") for address in url.netloc.rpartition("@")[2].split(",")]
    return [(unquote(address.hostname or ""), address.port) for address in addresses]


def _query(url: SplitResult) -> dict[str, str | int]:
    return {name: int(value) if value.isdecimal() else value for name, value in parse_qsl(url.query)}
