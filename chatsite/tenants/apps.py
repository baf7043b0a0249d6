"""Starts the app: ties its timers and job workers to the server's life, and loads every app's `personal_data`."""

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class TenantsConfig(AppConfig):
    name = "chatsite.tenants"
    verbose_name = "Tenants"

    def ready(self) -> None:
        from chatsite.runtime import presence
        from chatsite.runtime.lifecycle import Timer, server_started, server_stopping
        from chatsite.tenants.jobs import alerts
        from chatsite.tenants.jobs.workers import workers
        from chatsite.tenants.models import changes
        from chatsite.tenants.privacy import housekeeping  # noqa: F401  (declares tasks)

        for service in (Timer(changes.POLL_SECONDS, changes.poll), alerts.timer, workers):
            server_started.connect(service.start, weak=False)
            server_stopping.connect(service.stop, weak=False)
        server_started.connect(presence.announce_server)
        autodiscover_modules("personal_data")
