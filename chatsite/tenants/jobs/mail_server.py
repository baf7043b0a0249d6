"""Whether the mail server takes mail at all.

Only the test here decides that. One mail's failure does not, or any tenant or guest could stop mail for everyone.
"""

import re
import smtplib

from django.conf import settings
from django.core.mail import get_connection
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address

from chatsite.tenants.jobs import alerts

_ALERT = "mail"
_OUTSIDE_ADDRESS = "postmaster@example.com"
# These refusals have the same codes as a refusal of one address, so only their words tell them apart.
_REFUSES_EVERYONE = re.compile(
    rb"relay(ing)? (access )?(is )?(denied|prohibited|not (permitted|allowed))|(unable|not permitted) to relay"
    rb"|(sender address|client host) rejected|authentication (is )?required",
    re.IGNORECASE,
)


def is_failing() -> bool:
    return alerts.is_failing(None, _ALERT)


def passes_test() -> bool:
    """Test the mail server, and begin or end its alert accordingly."""
    if fault := _find_fault():
        text = (
            f"Mail cannot be sent: {fault}. Until it works, guests cannot verify an address, and replies and "
            "notifications wait. The operator must check EMAIL_URL and EMAIL_FROM."
        )
        alerts.failing(None, _ALERT, text)
    else:
        alerts.working(None, _ALERT)
    return not fault


def cause_of(error: OSError | ValueError) -> str:
    """Describe a mail error. Its own text is left out, since that may name the recipient or quote the password."""
    match error:
        case smtplib.SMTPAuthenticationError():
            return "the mail server refused the user name or password"
        case smtplib.SMTPRecipientsRefused():
            return "the mail server did not take the recipient"
        case smtplib.SMTPResponseException():
            return f"the mail server answered with code {error.smtp_code}"
        case smtplib.SMTPNotSupportedError():
            return "the mail server does not offer the encryption or login that was asked for"
        case OSError():
            return f"the mail server cannot be reached ({error.strerror or type(error).__name__})"
    return "the sender is not a valid address, or the host, user name or password has a character that cannot be sent"


def _find_fault() -> str:
    try:
        with get_connection() as backend:
            if isinstance(backend, EmailBackend) and backend.connection:
                return _begin_a_mail(backend.connection)
    except (OSError, ValueError) as error:
        return cause_of(error)
    return ""


def _begin_a_mail(server: smtplib.SMTP) -> str:
    """Give the server a sender and a recipient, but no message. Returns the cause if it refuses them."""
    server.ehlo_or_helo_if_needed()
    code, _ = server.mail(sanitize_address(settings.DEFAULT_FROM_EMAIL, settings.DEFAULT_CHARSET))
    if code >= 400:
        return f"the mail server refused the sender, with code {code}"
    code, words = server.rcpt(_OUTSIDE_ADDRESS)
    if code >= 400 and _REFUSES_EVERYONE.search(words):
        return f"the mail server refuses to pass mail on for this sender, with code {code}"
    return ""
