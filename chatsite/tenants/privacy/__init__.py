"""Exporting, erasing and expiring a customer's data. Each app lists its own, in a module named `personal_data`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db.models import Model, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from chatsite.lib.text import is_storable
from chatsite.tenants.models import Customer, Tenant
from chatsite.tenants.privacy import people, wal
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage import batches

erasing = Signal()
"""Sent with `customers` before their rows go. They can no longer start a turn. An exception calls the erasure off."""
erased = Signal()
"""Sent with `tenant_id` once only the customers' own rows remain. After an exception, it can all be run again."""


@dataclass(frozen=True)
class Store:
    """One model's personal data, and how it is exported, erased and expired. `register` explains the fields."""

    model: Any
    owner: str | Callable[[Customer], Q]
    blanks: Mapping[str, Any] = field(default_factory=dict)
    expired: Callable[[datetime], Q] | None = None
    secret: Sequence[str] = ()
    logins: Sequence[str] = ()
    goes_last: bool = False
    """Delete these rows only with the customer's own, since an interrupted erasure needs them to resume."""

    def rows_of(self, customer: Customer) -> QuerySet[Any]:
        """The rows that belong to this customer."""
        theirs = Q(**{self.owner: customer.pk}) if isinstance(self.owner, str) else self.owner(customer)
        rows: QuerySet[Any] = self.model._default_manager.filter(theirs)
        return rows

    def clear(self, rows: QuerySet[Any]) -> int:
        """Blank or delete the rows, in short transactions, and return how many there were."""
        return batches.update(rows, **self.blanks) if self.blanks else batches.delete(rows)


class Erasure(NamedTuple):
    """The outcome of `erase`. `left` lists the rows that may be the person's but could not be shown to be."""

    left: list[people.Left]
    is_overwritten: bool
    """False while a long read keeps SQLite from overwriting what was deleted."""


stores: dict[type[Model], Store] = {}
_impersonal: set[type[Model]] = set()


def register(model: type[Model], owner: str | Callable[[Customer], Q] = "customer", **options: Any) -> None:
    """Declare that a model holds customers' data, so that export, erasure and retention cover it.

    `owner` is the path to the customer, or a function that gives their rows' filter.
    With `blanks`, a row is kept and given those values. `expired` gives the filter for rows that are past a date of
    retention. The fields in `secret` are not exported, and of a staff login in `logins` only the first name is.
    """
    stores[model] = Store(model, owner, **options)


def impersonal(*models: type[Model]) -> None:
    """Declare that these models hold no customer's data. `erase_customer` warns of any model that is undeclared."""
    _impersonal.update(models)


def uncovered() -> list[type[Model]]:
    """Models of apps other than Django's own that have not said whether they hold customers' data, or said wrongly."""

    def is_covered(model: type[Model]) -> bool:
        points_at_one = any(field.related_model in stores for field in model._meta.concrete_fields)
        return model in stores or model in _impersonal and not points_at_one

    return [m for m in apps.get_models() if not m.__module__.startswith(("django.", "axes.")) and not is_covered(m)]


def identities(tenant: Tenant, name: str) -> list[Customer]:
    """The customers who are the person with this id, or else with this address. Raises a `Problem`."""
    if not is_storable(name):
        return []
    with tenant_scope(tenant.pk):
        if named := Customer.objects.filter(external_id=name).first():
            return people.with_id(named)
        if "@" not in name:
            return []
        found = people.with_address(name.strip().lower())
        if any(each.pk for each in found) or any(store.rows_of(found[0]).exists() for store in stores.values()):
            return found
        people.refuse_for([customer_id for left in people.left_out(found) for customer_id in left.customers])
    return []


def left_out(customers: Sequence[Customer], *, of_export: bool = False) -> list[people.Left]:
    """List the rows that carry one of the person's addresses, but that an erasure or export would not touch."""
    with tenant_scope(customers[0].tenant_id):
        return people.left_out(_verified_only(customers) if of_export else customers)


def export(customers: Sequence[Customer]) -> dict[str, list[dict[str, Any]]]:
    """Return all that is stored about the person, as rows by model label.

    The document is for that person, so it only counts what is left out, and names neither those rows nor their owners.
    """
    document = {}
    with tenant_scope(customers[0].tenant_id):
        for model, store in stores.items():
            fields = [field.attname for field in model._meta.concrete_fields if field.name not in store.secret]
            rows = {}
            for customer in _verified_only(customers):
                theirs = store.rows_of(customer).order_by("pk").values(*fields)
                rows.update({row[model._meta.pk.attname]: row for row in theirs})
            for name in store.logins:
                _hide_logins(list(rows.values()), name)
            document[model._meta.label_lower] = list(rows.values())
    if left := left_out(customers, of_export=True):
        document["left_out"] = [
            {"kind": each.kind, "address": each.address, "count": each.count, "reason": each.reason} for each in left
        ]
    return document


def _verified_only(customers: Sequence[Customer]) -> list[Customer]:
    """Drop the guests who only typed the address. They may be strangers, whose words the person must not get."""
    return [customers[0], *(customer for customer in customers[1:] if customer.email)]


def _hide_logins(rows: list[dict[str, Any]], name: str) -> None:
    staff = get_user_model().objects.filter(username__in={row[name] for row in rows})
    first_names = dict(staff.values_list("username", "first_name"))
    for row in rows:
        if row[name]:
            row[name] = first_names.get(row[name]) or "Support"


def erase(customers: Sequence[Customer]) -> Erasure:
    """Erase the customers that `identities` found, in short transactions.

    Their own rows go last, so an erasure that is interrupted can be run again.
    """
    with tenant_scope(tenant_id := customers[0].tenant_id):
        active = Customer.objects.filter(pk__in=[customer.pk for customer in customers if customer.is_active])
        batches.update(active, is_active=False)
        try:
            erasing.send(None, customers=customers)
        except BaseException:
            batches.update(active, is_active=True)
            raise
        left = people.left_out(customers)
        people.note_addresses(customers, left)
        while _sweep(customers) > batches.SIZE:
            pass  # More may have come meanwhile, from an import. The last step must find little.
        erased.send(None, tenant_id=tenant_id)
        for customer in reversed(customers):
            batches.step(partial(_remove, customer))
        return Erasure(left, wal.empty())


def _sweep(customers: Sequence[Customer]) -> int:
    theirs = [store for store in stores.values() if not store.goes_last]
    return sum(store.clear(store.rows_of(customer)) for store in theirs for customer in customers)


def _remove(customer: Customer) -> None:
    """Delete the customer's row, and whatever was added since the sweep. The lock keeps more from being added."""
    row = Customer.objects.filter(pk=customer.pk)
    if not row.select_for_update().exists():
        return
    for relation in batches.dependents(Customer):
        if (store := stores.get(relation.field.model)) and store.blanks:
            store.model._base_manager.filter(**{relation.field.name: customer.pk}).update(**store.blanks)
    row.delete()


def enforce_retention(tenant: Tenant) -> None:
    """Delete or blank the tenant's rows that are older than its retention period, if it has one."""
    if not tenant.retention_days:
        return
    cutoff, cleared = timezone.now() - timedelta(tenant.retention_days), 0
    with tenant_scope(tenant.pk):
        for store in stores.values():
            if store.expired:
                cleared += store.clear(store.model._default_manager.filter(store.expired(cutoff)))
        if cleared:
            wal.empty()
