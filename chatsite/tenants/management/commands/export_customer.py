"""The `export_customer` command: prints a customer's data as JSON."""

import json
from typing import Any

from django.core.management import CommandParser
from django.core.serializers.json import DjangoJSONEncoder

from chatsite.tenants import privacy
from chatsite.tenants.management.base import SiteCommand, find_customer


class Command(SiteCommand):
    help = "Write all that is stored about a customer to standard output, as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("customer", metavar="ID", help="the shop's id for the customer, or a guest's address")
        parser.add_argument("--tenant", required=True)

    def handle(self, *, customer: str, tenant: str, **options: Any) -> None:
        found = find_customer(tenant, customer)
        document = privacy.export(found)
        self.stdout.write(json.dumps(document, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False))
        for left in privacy.left_out(found, of_export=True):
            self.stderr.write(f"Left out: {left}")
