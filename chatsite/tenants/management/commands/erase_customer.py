"""The `erase_customer` command: deletes a customer's data, and lists what it had to leave."""

import sys
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import DatabaseError

from chatsite.tenants import privacy
from chatsite.tenants.management.base import SiteCommand, find_customer
from chatsite.tenants.privacy import people


class Command(SiteCommand):
    help = "Erase a customer, with their conversations and orders. Costs are kept, anonymous."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("customer", metavar="ID", help="the shop's id for the customer, or a guest's address")
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--no-input", "--noinput", action="store_true", help="do not ask first")

    def handle(self, *, customer: str, tenant: str, no_input: bool, **options: Any) -> None:
        found = find_customer(tenant, customer)
        names = " and ".join(people.names(found))
        if not no_input and not (sys.stdin.isatty() and input(f"Erase {names} for good? [y/N] ").lower() == "y"):
            raise CommandError("Nothing was erased. Answer y, or pass --no-input.")
        try:
            left, is_overwritten = privacy.erase(found)
        except DatabaseError as error:
            raise CommandError(f"The erasure is not complete: {error}. Run this command again.") from None
        self.stdout.write(f"Erased {names}, but left what may also be theirs:" if left else f"Erased {names}.")
        for each in left:
            self.stdout.write(f"- {each}")
        if not is_overwritten:
            self.stdout.write(
                "A long read, such as a backup, keeps the deleted text in the database's files. "
                "The server overwrites it once that has ended."
            )
        for model in privacy.uncovered():
            self.stderr.write(f"{model._meta.label} is not registered as personal data or as impersonal: check it.")
