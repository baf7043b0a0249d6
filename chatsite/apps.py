"""Starts the site: registers its system checks and sets up telemetry."""

from django.apps import AppConfig
from django.core import checks

from chatsite import telemetry


class SiteConfig(AppConfig):
    name = "chatsite"

    def ready(self) -> None:
        from chatsite.checks import check_demo_is_gone, check_skipped_middleware, check_streaming_setup, check_texts

        checks.register(check_streaming_setup)
        checks.register(check_skipped_middleware)
        checks.register(check_texts)
        checks.register(check_demo_is_gone, checks.Tags.security, deploy=True)
        telemetry.configure()
