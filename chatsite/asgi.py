"""The ASGI entry point that a web server loads."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatsite.settings")
django.setup(set_prefix=False)

from chatsite import telemetry  # noqa: E402
from chatsite.server.application import build_application  # noqa: E402  (needs the apps loaded)

application = build_application(before_exit=telemetry.flush)
