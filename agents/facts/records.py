"""What a tool's result establishes. The names of states, dates and actions are those of an app's phrase files."""

from collections.abc import Mapping, Sequence, Set
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct


class Part(NamedTuple):
    name: str
    quantity: int
    price: Decimal | None = None
    code: str = ""


class Record(Struct, frozen=True):
    """One thing that a reply can be about. What is left empty keeps its value from an earlier result."""

    key: str
    states: Set[str] = frozenset()
    """What may be said to be so, or to have been so."""
    current: Set[str] = frozenset()
    """What may be called its state now."""
    undeniable: Set[str] = frozenset()
    dates: Mapping[str, date] = {}
    codes: Mapping[str, str] = {}
    names: Mapping[str, str] = {}
    total: Decimal | None = None
    currency: str = ""
    parts: Sequence[Part] = ()


class Facts(Struct, frozen=True):
    records: Sequence[Record] = ()
    actions: Set[str] = frozenset()
    """What the call did."""
    counts: Mapping[str, int] = {}
    text: str = ""
    """Prose whose figures may be repeated."""


class Fault(NamedTuple):
    kind: str
    """state, action, date, amount, count, identifier, or a kind of name such as carrier."""
    reason: str
