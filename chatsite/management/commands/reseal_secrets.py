"""The `reseal_secrets` command: encrypts stored secrets again after SECRET_KEY has changed."""

from typing import Any

from django.apps import apps
from django.core.management import CommandError
from django.db import transaction

from chatsite.lib.sealing import UnreadableSecret, seal, unseal
from chatsite.tenants.management.base import SiteCommand


class Command(SiteCommand):
    help = "Encrypt every stored secret under SECRET_KEY, so that SECRET_KEY_FALLBACKS can be dropped."

    @transaction.atomic
    def handle(self, **options: Any) -> None:
        count = 0
        for model in apps.get_models():
            for name in (field.name for field in model._meta.fields if field.name.startswith("sealed_")):
                rows = model._base_manager.exclude(**{name: ""})
                for pk, sealed in list(rows.select_for_update().values_list("pk", name)):
                    try:
                        count += rows.filter(pk=pk).update(**{name: seal(unseal(sealed))})
                    except UnreadableSecret as error:
                        raise CommandError(f"{model._meta.verbose_name} {pk}: {error} Nothing was changed.") from None
        self.stdout.write(f"Secrets encrypted anew: {count}.")
