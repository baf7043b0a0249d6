"""The `issue_key` command: makes and prints an API key."""

from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import transaction

from chatsite.tenants.access.credentials import ensure_customer, issue_key
from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope


class Command(SiteCommand):
    help = "Print a new API key: a customer's, or without --customer a service key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--customer", help="the shop's id for the customer, who is created if needed")
        parser.add_argument("--email", help="the customer's address, which counts as verified")
        parser.add_argument("--delegate", action="store_true", help="a key that can chat but not approve actions")

    def handle(self, *, tenant: str, customer: str | None, email: str | None, delegate: bool, **options: Any) -> None:
        if customer is None and (email or delegate):
            raise CommandError("--email and --delegate need --customer.")
        shop = find_tenant(tenant)
        with tenant_scope(shop.pk), transaction.atomic():
            holder = None if customer is None else ensure_customer(shop, customer, email)
            secret = issue_key(shop, holder, delegate=delegate)
        self.stdout.write(secret)
