"""The `create_tenant` command: adds a shop."""

from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from chatsite.tenants.management.base import SiteCommand
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants


class Command(SiteCommand):
    help = "Create a tenant with the default agent `support`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", help="the shop's name, as customers see it")
        parser.add_argument("--time-zone", default="UTC", help="where the shop's days end, such as Europe/Berlin")

    def handle(self, *, slug: str, name: str | None, time_zone: str, **options: Any) -> None:
        tenant = Tenant(slug=slug, name=name or slug.replace("-", " ").title(), time_zone=time_zone)
        with all_tenants(), transaction.atomic():
            tenant.full_clean()
            tenant.save()
        self.stdout.write(f"Created the tenant {slug} with the agent support.")
