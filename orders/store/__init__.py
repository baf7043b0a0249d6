"""Stored orders: reading them as `OrderData`, and adding or updating them in bulk."""

from orders.store.planning import Change, NumberTaken, Refused, plan, stored
from orders.store.reading import PARTS, as_data, money
from orders.store.writing import detach_requests, upsert

__all__ = [
    "PARTS",
    "Change",
    "NumberTaken",
    "Refused",
    "as_data",
    "detach_requests",
    "money",
    "plan",
    "stored",
    "upsert",
]
