"""Turns the URLs of the database and the mail server into Django's settings. No error shows a password."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlparse, urlsplit

from environ import Env

STARTTLS_PORTS = (25, 587, 2525, 2587)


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
    url = urlparse(value)
    # Given no path, django-environ would escape the password a second time.
    database: dict[str, Any] = Env.db_url_config(url._replace(path=url.path or "/"))
    # It leaves a socket's folder escaped, and the brackets on IPv6 addresses in a list.
    hosts = [host.strip("[]") for host in unquote(database["HOST"]).split(",")]
    return {"OPTIONS": {}, **database, "HOST": ",".join(hosts), "PORT": str(database["PORT"])}


def mail_settings(value: str) -> dict[str, Any]:
    """Django's settings for the mail server at this URL."""
    url = urlparse(url_of(*Env.EMAIL_SCHEMES)(value))
    if url.scheme.startswith("smtp") and (not url.hostname or url.path.strip("/") or url.fragment):
        raise ValueError("expected a URL like smtp+tls://user:password@host:587, with / in a password as %2F")
    # django-environ takes smtps for STARTTLS. That is right only on the ports where STARTTLS is spoken.
    if url.scheme == "smtps" and url.port not in STARTTLS_PORTS:
        url = url._replace(scheme="smtp+ssl")
    mail: dict[str, Any] = Env.email_url_config(url)
    for name in mail.keys() & {"EMAIL_USE_TLS", "EMAIL_USE_SSL"}:  # From the query, these are still text.
        mail[name] = Env.parse_value(mail[name], bool)
    default_port = 465 if mail.get("EMAIL_USE_SSL") else 587 if mail.get("EMAIL_USE_TLS") else 25
    return mail | {"EMAIL_PORT": url.port or default_port}


def _is_well_formed(value: str) -> bool:
    """An unescaped character ends a password early, and its rest would be taken for a port or a path and shown."""
    try:
        url = urlsplit(value)
        for server in url.netloc.rpartition("@")[2].split(","):  # PostgreSQL takes several.
            urlsplit(f"//{server}").port  # noqa: B018  (raises if it is not a number)
    except ValueError:
        return False
    query_names = "".join(pair.partition("=")[0] for pair in url.query.split("&"))
    return not url.netloc or "@" not in url.path + query_names + url.fragment
