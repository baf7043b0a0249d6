import sys
from typing import Any

from django.core.management import CommandError, CommandParser

from chatsite.tenants import privacy
from chatsite.tenants.commands import SiteCommand, find_customer


class Command(SiteCommand):
    help = "Erase a customer, with their conversations and orders. Costs are kept, anonymous."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("customer", metavar="ID", help="the shop's id for the customer, or a guest's address")
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--no-input", "--noinput", action="store_true", help="do not ask first")

    def handle(self, *, customer: str, tenant: str, no_input: bool, **options: Any) -> None:
        found = find_customer(tenant, customer)
        names = " and ".join(each.external_id or each.email for each in found)
        if not no_input and not (sys.stdin.isatty() and input(f"Erase {names} for good? [y/N] ").lower() == "y"):
            raise CommandError("Nothing was erased. Answer y, or pass --no-input.")
        privacy.erase(found)
        self.stdout.write(f"Erased {names}.")
        for model in privacy.uncovered():
            self.stderr.write(f"{model._meta.label} is not registered as personal data or as impersonal: check it.")
