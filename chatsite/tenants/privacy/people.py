"""Which customers are one person, and what else may be theirs. Needs the tenant's scope.

Only an address that is verified, and by no other account, joins two records. Anyone can type any address, and a family
may share one, so what has nothing else in common with the person is left alone and listed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Model, Q, QuerySet

from chatsite.tenants.models import Customer, ErasureNote
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import batches
from chatsite.web.problems import Problem

MOST_NAMES = 20

VERIFIED_BY_ANOTHER = (
    "Another customer has verified this address. If they are the same person, repeat this with their id."
)
ANOTHER_CUSTOMERS = (
    "This belongs to another customer id, and the address alone does not show that it is the same person. "
    "If it is, repeat this with that id."
)
NEVER_VERIFIED = "The person gave this address, but never verified it. If it is theirs, repeat this with the address."
SHARED = "Several customers have verified this address, so no one can say whose this is. Check it in the admin."


class Mention(NamedTuple):
    """Where a model holds an address that need not be verified."""

    model: Any
    address: str
    customer: str
    """The path to the customer who gave it, if any did."""
    kind: str
    name: str
    """The field by which staff know the row."""

    def rows(self, **filters: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model._default_manager.filter(**filters)
        return rows


mentions: list[Mention] = []


def register_address(model: type[Model], address: str, *, customer: str, kind: str, name: str) -> None:
    """Declare a field that holds an unverified e-mail address, so that erasure and export can list its rows."""
    mentions.append(Mention(model, address, customer, kind, name))


@dataclass
class Left:
    """Rows of one kind that have one of the person's addresses, but cannot be shown to be theirs."""

    kind: str
    address: str
    reason: str
    count: int = 0
    names: list[str] = field(default_factory=list)
    customers: list[str] = field(default_factory=list)
    """The ids of those whom the rows belong to. Like `names`, it holds only the first few."""

    def __str__(self) -> str:
        names = ", ".join(self.names) + (f" and {self.count - len(self.names):,} more" * (self.count > len(self.names)))
        owners = f" of customer {', '.join(self.customers)}" if self.customers and self.kind != "customer" else ""
        return f"{self.kind.capitalize()} {names}{owners}, with the address {self.address}. {self.reason}"

    def add(self, name: object, customer_id: str | None) -> None:
        self.count += 1
        if len(self.names) < MOST_NAMES:
            self.names.append(str(name))
        if customer_id and customer_id not in self.customers and len(self.customers) < MOST_NAMES:
            self.customers.append(customer_id)


def with_id(customer: Customer) -> list[Customer]:
    """The customer, and the guests who verified the same address.

    If another account has verified it too, the address is cleared on this instance, unsaved, so that it matches no
    rows.
    """
    if not customer.email:
        return [customer]
    others = list(Customer.objects.filter(email=customer.email).exclude(pk=customer.pk))
    if all(other.is_guest for other in others):
        return [customer, *others]
    customer.email = ""
    return [customer]


def with_address(address: str) -> list[Customer]:
    """The guests who gave this address. If none verified it, an unsaved customer stands for its orders and mail."""
    holders = list(Customer.objects.filter(email=address))
    refuse_for([holder.external_id for holder in holders if not holder.is_guest])
    gave_it = [Q(pk__in=mention.rows(**{mention.address: address}).values(mention.customer)) for mention in mentions]
    unverified = Customer.objects.filter(Q(*gave_it, _connector=Q.OR), is_guest=True, email="")
    return [*(holders or [Customer(pk=0, tenant_id=current_tenant(), email=address)]), *unverified]


def names(customers: Sequence[Customer]) -> list[str]:
    return [customer.external_id or customer.email for customer in customers]


def refuse_for(customer_ids: Sequence[str]) -> None:
    """Raise a `Problem` that asks for an id, if the address belongs to any of these customers."""
    if customer_ids:
        raise Problem(
            409, "not_a_guest", f"This address is a customer's. Give their id: {', '.join(customer_ids[:5])}."
        )


def left_out(customers: Sequence[Customer]) -> list[Left]:
    """List the rows that carry an address which these customers have given, but do not belong to them."""
    keys = {customer.pk for customer in customers}
    proven = {customer.email for customer in customers}
    verified = set(Customer.objects.filter(pk__in=keys).values_list("email", flat=True))
    given = proven | verified | {each.external_id.lower() for each in customers if "@" in each.external_id}
    for mention in mentions:
        given.update(mention.rows(**{f"{mention.customer}__in": keys}).values_list(mention.address, flat=True))
    addresses = sorted(given - {""})

    found: dict[tuple[str, str, str], Left] = {}

    def add(kind: str, address: str, reason: str, name: object, customer_id: str | None) -> None:
        found.setdefault((kind, address, reason), Left(kind, address, reason)).add(name, customer_id)

    others, their_addresses = set(), set()
    for address, pk, customer_id in _having(Customer.objects.all(), "email", addresses, "pk", "external_id"):
        if pk not in keys:
            add("customer", address, VERIFIED_BY_ANOTHER, customer_id, customer_id)
            others.add(pk)
            their_addresses.add(address)
    # What is simply theirs, or another listed customer's, needs no entry of its own.
    accounted_for, settled = keys | others, proven | (their_addresses - verified)
    for mention in mentions:
        columns = (mention.name, mention.customer, f"{mention.customer}__external_id")
        for address, name, pk, customer_id in _having(mention.rows(), mention.address, addresses, *columns):
            if pk is None and address not in settled:
                add(mention.kind, address, SHARED if address in verified else NEVER_VERIFIED, name, None)
            elif pk is not None and pk not in accounted_for:
                add(mention.kind, address, ANOTHER_CUSTOMERS, name, customer_id)
    return list(found.values())


def note_addresses(customers: Sequence[Customer], left: Sequence[Left]) -> None:
    """Note the addresses that are about to be deleted, so that an erasure which is run again finds the same."""
    saved = [customer for customer in customers if customer.pk]
    leads = {(saved[0].pk, each.address) for each in left} if saved else set()
    leads |= {(guest.pk, customers[0].email) for guest in customers[1:] if not guest.email}
    for pk, address in leads:
        batches.step(partial(_note, pk, address))


def _note(customer_pk: int, address: str) -> None:
    if Customer.objects.filter(pk=customer_pk).exists():  # Another erasure may have finished first.
        ErasureNote.objects.create(tenant_id=current_tenant(), customer_id=customer_pk, address=address)


def _having(rows: QuerySet[Any], address_field: str, addresses: Sequence[str], *columns: str) -> Iterator[Any]:
    for start in range(0, len(addresses), batches.SIZE):
        some = rows.filter(**{f"{address_field}__in": addresses[start : start + batches.SIZE]})
        yield from sorted(some.order_by().values_list(address_field, *columns), key=str)
