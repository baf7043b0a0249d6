"""What a tool's result establishes. The names of states, dates and actions are those of an app's phrase files."""

from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct


class Part(NamedTuple):
    """One line of a record, such as an item of an order. `price` is for one unit, and `code` is an id such as a SKU."""

    name: str
    quantity: int
    price: Decimal | None = None
    code: str = ""
    shares: frozenset[int] = frozenset()
    """Other numbers that are true of it, such as how many units are in one parcel."""
    lacks: frozenset[str] = frozenset()
    """The states that none of its units has reached, though its record may have."""
    may_lack: frozenset[str] = frozenset()
    """The states that only some of its units may have reached."""
    discount: Decimal = Decimal(0)
    """What was taken off the price of all its units together."""


class Record(Struct, frozen=True):
    """One thing that a reply can be about, such as an order.

    A field that is left empty keeps its value from an earlier result with the same key.
    """

    key: str
    """What a reply calls it, such as an order's number."""
    states: Set[str] = frozenset()
    """The states that a reply may say it is in, or has been through."""
    current: Set[str] = frozenset()
    """The states that a reply may call its present one."""
    must_not_deny: Set[str] = frozenset()
    """The states that a reply may not flatly deny, as "It has not shipped" would of a delivered order."""
    dates: Mapping[str, date] = {}
    """Its dates by their role, as named under `[dates]` in the phrase files."""
    codes: Mapping[str, str] = {}
    """Its other identifiers by kind, such as a tracking number."""
    names: Mapping[str, str] = {}
    """Its proper names by kind, such as the carrier."""
    total: Decimal | None = None
    """Its whole price, in `currency`."""
    currency: str = ""
    parts: Sequence[Part] = ()
    amounts: Mapping[str, Decimal] = {}
    """Its other sums by their role, as named under `[amounts]` in the phrase files."""
    details: Mapping[str, "Record"] = {}
    """What belongs to it and has facts of its own, such as a parcel. A later result replaces those that it names."""


def with_details(records: Iterable[Record]) -> list[Record]:
    return [each for record in records for each in (record, *record.details.values())]


class Facts(Struct, frozen=True):
    """What one tool result establishes. A tool's `facts` function returns it, and replies are checked against it."""

    records: Sequence[Record] = ()
    """The things that the result describes."""
    actions: Set[str] = frozenset()
    """What the call did to those records, as named under `[actions]` in the phrase files."""
    counts: Mapping[str, int] = {}
    """How many there are of something, by the nouns under `[counts]` in the phrase files."""
    text: str = ""
    """Prose, such as an article, whose dates, numbers, codes and names a reply may repeat."""
    earlier_actions: Set[str] = frozenset()
    """What the result shows to have been done before. A reply may recall it."""
    states: Set[str] = frozenset()
    """The states of what belongs to no record, such as a request that is about no order."""


class Fault(NamedTuple):
    """Why a sentence is withheld."""

    kind: str
    """state, action, date, amount, count, identifier, or a kind of name such as carrier."""
    reason: str
