"""System checks: settings that break streaming, middleware that chats skip, broken texts, and a demo left behind."""

from itertools import takewhile
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError

from chatsite.lib.texts import catalogues
from chatsite.server.streaming import NON_BLOCKING_MIDDLEWARE
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants

# The chat routes do without these: they serve no HTML, and check sessions and CSRF tokens themselves.
PAGE_MIDDLEWARE = (
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "chatsite.tenants.access.staff.admin_middleware",
    "axes.middleware.AxesMiddleware",
)


def check_streaming_setup(**kwargs: Any) -> list[CheckMessage]:
    errors: list[CheckMessage] = []
    if settings.DATABASES["default"].get("CONN_MAX_AGE", 0) != 0:
        message = "CONN_MAX_AGE must be 0: under ASGI, each kept connection is lost with its request's thread."
        errors.append(Error(message, hint="Remove conn_max_age from DATABASE_URL.", id="chatsite.E001"))
    if "django.contrib.staticfiles" in takewhile(lambda app: app != "chatsite", settings.INSTALLED_APPS):
        message = "chatsite must come before staticfiles in INSTALLED_APPS, or runserver sends answers in one piece."
        errors.append(Error(message, id="chatsite.E002"))
    return errors


def check_skipped_middleware(**kwargs: Any) -> list[CheckMessage]:
    """Name each middleware that was added to the settings and does not run on the chat routes."""
    hint = (
        "To cover chats too, wrap chatsite.asgi.application in ASGI middleware, or use the proxy. "
        "If it is only for pages, add chatsite.W002 to SILENCED_SYSTEM_CHECKS."
    )
    return [
        Warning(f"{path} is in MIDDLEWARE, but the chat routes skip it.", hint=hint, id="chatsite.W002")
        for path in settings.MIDDLEWARE
        if path not in PAGE_MIDDLEWARE and not path.startswith(NON_BLOCKING_MIDDLEWARE)
    ]


def check_texts(**kwargs: Any) -> list[CheckMessage]:
    try:
        catalogues()
    except ImproperlyConfigured as error:
        return [Error(str(error), id="chatsite.E003")]
    return []


def check_demo_is_gone(**kwargs: Any) -> list[CheckMessage]:
    try:
        with all_tenants():
            has_demo = any(tenant.is_the_demo for tenant in Tenant.objects.filter(is_demo=True))
    except DatabaseError:  # It has not been set up yet.
        return []
    message = "The demo shop is still installed. The key and links that it printed can use the default model."
    return [Warning(message, hint="Run the command `demo --remove`.", id="chatsite.W001")] if has_demo else []
