"""Settings that look harmless and break streaming."""

from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error


def check_streaming_setup(**kwargs: Any) -> list[CheckMessage]:
    errors: list[CheckMessage] = []
    if settings.DATABASES["default"].get("CONN_MAX_AGE", 0) != 0:
        message = "CONN_MAX_AGE must be 0: under ASGI, each kept connection is lost with its request's thread."
        errors.append(Error(message, hint="Remove conn_max_age from DATABASE_URL.", id="chatsite.E001"))
    if settings.INSTALLED_APPS[0] != "daphne":
        message = "daphne must be first in INSTALLED_APPS, or runserver sends each answer in one piece."
        errors.append(Error(message, id="chatsite.E002"))
    return errors
