"""Exporting, erasing and expiring a customer's data. Each app lists its own, in a module named `personal_data`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from chatsite.tenants.models import Customer, Tenant
from chatsite.tenants.problems import Problem
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.text import is_storable

BATCH = 200

erasing = Signal()
"""Sent with `customers` before their rows go. They can no longer start a turn. An exception calls the erasure off."""
erased = Signal()
"""Sent with `tenant_id` afterwards."""


@dataclass(frozen=True)
class Store:
    model: Any
    owner: str | Callable[[Customer], Q]
    blanks: Mapping[str, Any] = field(default_factory=dict)
    expired: Callable[[datetime], Q] | None = None
    secret: Sequence[str] = ()

    def rows_of(self, customer: Customer) -> QuerySet[Any]:
        theirs = Q(**{self.owner: customer.pk}) if isinstance(self.owner, str) else self.owner(customer)
        rows: QuerySet[Any] = self.model._default_manager.filter(theirs)
        return rows

    def clear(self, rows: QuerySet[Any]) -> None:
        keys = list(rows.values_list("pk", flat=True))
        for start in range(0, len(keys), BATCH):
            with transaction.atomic():
                # Filtered again, and locked: a conversation may have been resumed since the keys were read.
                still = rows.filter(pk__in=keys[start : start + BATCH]).select_for_update(of=["self"])
                chosen = self.model._default_manager.filter(pk__in=list(still.values_list("pk", flat=True)))
                chosen.update(**self.blanks) if self.blanks else chosen.delete()


stores: dict[type[Model], Store] = {}
guest_finders: list[Callable[[str], Q]] = []
"""Each gives the filter for guests who have left an address without verifying it."""
_impersonal: set[type[Model]] = set()


def register(model: type[Model], owner: str | Callable[[Customer], Q] = "customer", **options: Any) -> None:
    """`owner` is the path to the customer, or a function that gives their rows' filter.

    With `blanks`, a row is kept and given those values. `expired` gives the filter for rows that are past a date of
    retention. The fields in `secret` are not exported.
    """
    stores[model] = Store(model, owner, **options)


def impersonal(*models: type[Model]) -> None:
    _impersonal.update(models)


def uncovered() -> list[type[Model]]:
    """Models of apps other than Django's own that have not said whether they hold customers' data, or said wrongly."""

    def is_covered(model: type[Model]) -> bool:
        points_at_one = any(field.related_model in stores for field in model._meta.concrete_fields)
        return model in stores or model in _impersonal and not points_at_one

    return [m for m in apps.get_models() if not m.__module__.startswith(("django.", "axes.")) and not is_covered(m)]


def identities(tenant: Tenant, name: str) -> list[Customer]:
    """The customer with this id, and the guests with their address. An address alone stands for those guests."""
    if not is_storable(name):
        return []
    with tenant_scope(tenant.pk):
        named = list(Customer.objects.filter(external_id=name))
        if not (address := named[0].email if named else name.strip().lower() * ("@" in name)):
            return named
        others = Customer.objects.exclude(external_id=name)
        accounts = list(others.filter(email=address, is_guest=False).values_list("external_id", flat=True)[:5])
        if accounts and not named:
            raise Problem(409, "not_a_guest", f"This address is a customer's. Give their id: {', '.join(accounts)}.")
        gave_it = Q(Q(email=address), *(finder(address) for finder in guest_finders), _connector=Q.OR)
        # Of an address that several customers share, no one can say whose the guest was.
        found = named + ([] if accounts else list(others.filter(gave_it, is_guest=True)))
        if not any(each.email for each in found):
            stand_in = Customer(pk=0, tenant=tenant, email=address)  # For orders whose address nobody has verified.
            found += [stand_in] * any(store.rows_of(stand_in).exists() for store in stores.values())
    return found


def export(customers: Sequence[Customer]) -> dict[str, list[dict[str, Any]]]:
    """Anyone can type a customer's address, so a guest who only did that is left out."""
    if any(each.pk and each.email for each in customers):
        customers = [each for each in customers if each.email]
    document = {}
    with tenant_scope(customers[0].tenant_id):
        for model, store in stores.items():
            fields = [field.attname for field in model._meta.concrete_fields if field.name not in store.secret]
            key = model._meta.pk.attname
            rows = {row[key]: row for each in customers for row in store.rows_of(each).order_by("pk").values(*fields)}
            document[model._meta.label_lower] = list(rows.values())
    return document


def erase(customers: Sequence[Customer]) -> None:
    with tenant_scope(tenant_id := customers[0].tenant_id):
        active = Customer.objects.filter(pk__in=[customer.pk for customer in customers if customer.is_active])
        active.update(is_active=False)
        try:
            erasing.send(None, customers=customers)
            with transaction.atomic():
                for store in sorted(stores.values(), key=lambda store: store.model is Customer):
                    for customer in customers:
                        store.clear(store.rows_of(customer))
        except BaseException:
            active.update(is_active=True)
            raise
    erased.send(None, tenant_id=tenant_id)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log would hold the old pages for a while.


def enforce_retention(tenant: Tenant) -> None:
    if tenant.retention_days:
        with tenant_scope(tenant.pk):
            for store in stores.values():
                if store.expired:
                    cutoff = timezone.now() - timedelta(tenant.retention_days)
                    store.clear(store.model._default_manager.filter(store.expired(cutoff)))
