from django.apps import AppConfig
from django.core import checks

from chatsite import telemetry
from chatsite.checks import check_streaming_setup


class SiteConfig(AppConfig):
    name = "chatsite"

    def ready(self) -> None:
        checks.register(check_streaming_setup)
        telemetry.configure()
