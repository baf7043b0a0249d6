"""The `signin_link` command: prints a link that signs a customer in to the chat."""

from typing import Any

from django.core.management import CommandParser

from chatsite.tenants.access.credentials import ensure_customer
from chatsite.tenants.access.signin import signin_path
from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.web.site import site_url


class Command(SiteCommand):
    help = "Print an expiring link that signs a customer in to the web chat."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--customer", required=True, help="the shop's id for the customer, created if needed")
        parser.add_argument("--email", help="the customer's address, which counts as verified")

    def handle(self, *, tenant: str, customer: str, email: str | None, **options: Any) -> None:
        shop = find_tenant(tenant)
        with tenant_scope(shop.pk):
            self.stdout.write(site_url(signin_path(ensure_customer(shop, customer, email))))
