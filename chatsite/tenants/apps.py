from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class TenantsConfig(AppConfig):
    name = "chatsite.tenants"
    verbose_name = "Tenants"

    def ready(self) -> None:
        from chatsite.tenants import housekeeping, mail, tasks  # noqa: F401  (the first two register tasks)
        from chatsite.tenants.lifecycle import Timer, server_started, server_stopping
        from chatsite.tenants.models import changes

        for timer in (Timer(changes.POLL_SECONDS, changes.poll), *tasks.timers):
            server_started.connect(timer.start, weak=False)
            server_stopping.connect(timer.stop, weak=False)
        autodiscover_modules("personal_data")
