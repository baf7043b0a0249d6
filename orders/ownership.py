"""Whose order this is.

An order belongs to its customer. Without one, it belongs to whoever has verified its e-mail address. Look-ups, the
connector, writes, export and erasure all ask here.
"""

from typing import Any, NamedTuple

from django.db.models import Q

from orders.data import OrderData


def belongs_to(order: OrderData, customer_id: str, verified_email: str) -> bool:
    if order.customer_id:
        return order.customer_id == customer_id
    return bool(verified_email) and order.email == verified_email


def owned_by(customer_pk: Any, verified_email: Any, path: str = "") -> Q:
    """The same rule, as a filter of stored orders, or of rows that reach theirs by a `path` such as `order__`."""
    by_address = {f"{path}customer": None, f"{path}email__gt": "", f"{path}email": verified_email}
    return Q(**{f"{path}customer": customer_pk}) | Q(**by_address)


class Owner(NamedTuple):
    """Whom an order names. Each part is empty if it is not known."""

    customer_id: str
    email: str
    verified_email: str
    """The address that the customer has verified, which may differ from the order's."""

    @property
    def is_named(self) -> bool:
        return bool(self.customer_id or self.email)

    def is_someone_else(self, other: "Owner") -> bool:
        """Whether both name a person, and neither the id nor the address shows it to be the same one."""
        if not (self.is_named and other.is_named):
            return False
        if self.email and self.email == other.email:
            return False
        if self.customer_id and other.customer_id:
            return self.customer_id != other.customer_id
        account, guest = (self, other) if self.customer_id else (other, self)
        return account.verified_email != guest.email
