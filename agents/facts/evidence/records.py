"""What a tool's result establishes. States, actions and roles are named as in the word lists, `phrases/*.toml`."""

from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from chatsite.lib.texts import Wording


class Part(NamedTuple):
    """An item of an order, or a variant on sale. `price` is for one unit, and `code` is an id such as a SKU."""

    name: str
    quantity: int = 0
    """0 if it is not known, or does not apply."""
    price: Decimal | None = None
    code: str = ""
    shares: frozenset[int] = frozenset()
    """Other numbers that are true of it, such as how many units are in one parcel."""
    lacks: frozenset[str] = frozenset()
    """The states that none of its units is in, though its record may be."""
    may_lack: frozenset[str] = frozenset()
    """The states that only some of its units may be in."""
    discount: Decimal = Decimal(0)
    """What was taken off the price of all its units together."""
    options: tuple[str, ...] = ()
    """Its size, colour and the like."""


class Record(Struct, frozen=True):
    """One thing that a reply can be about, such as an order.

    A field that is left empty keeps its value from an earlier result with the same key.
    """

    key: str
    """What a reply calls it, such as an order's number."""
    states: Set[str] = frozenset()
    """The topics that a reply may assert of it."""
    must_not_deny: Set[str] = frozenset()
    """The topics that a reply may not deny, as "It has not shipped" would of a delivered order."""
    in_part: Set[str] = frozenset()
    """The topics that hold for some of it, so that a reply may say neither "all" nor "none"."""
    by_matter: Mapping[str, Mapping[str, bool]] = {}
    """Whether a state holds for each matter: `{"request": {"cancelled": True, "return": False}}`."""
    prospects: Set[str] = frozenset()
    """The topics that a reply may promise. One such as "free if sending" holds only where that is spoken of."""
    dates: Mapping[str, date] = {}
    """Its dates by their role under [dates]."""
    codes: Mapping[str, str] = {}
    """Its other identifiers by kind, such as `tracking`."""
    names: Mapping[str, str] = {}
    """Its proper names by kind, such as `carrier`."""
    total: Decimal | None = None
    """Its whole price, in `currency`."""
    currency: str = ""
    parts: Sequence[Part] = ()
    amounts: Mapping[str, Decimal] = {}
    """Its other sums by their role under [amounts]."""
    details: Mapping[str, "Record"] = {}
    """What belongs to it and has facts of its own, such as a parcel. A later result replaces those that it names."""
    summary: Wording = ""
    """Its state in a sentence, which the customer gets in place of a false one."""


def with_details(records: Iterable[Record]) -> list[Record]:
    return [each for record in records for each in (record, *record.details.values())]


class Facts(Struct, frozen=True):
    """What one tool result establishes. A tool's `facts` function returns it, and replies are checked against it."""

    records: Sequence[Record] = ()
    """The things that the result describes."""
    actions: Set[str] = frozenset()
    """What the call did to those records, by the names under [topics]."""
    counts: Mapping[str, int] = {}
    """How many there are of something, by the names under [counts]."""
    text: str = ""
    """Prose, such as an article, whose figures and offers a reply may repeat. It may be Markdown."""
    states: Set[str] = frozenset()
    """The topics that a reply may assert of no record in particular, such as a request that is about no order."""
    prospects: Set[str] = frozenset()
    """The topics that a reply may promise of no record in particular."""
    on_sale: Sequence[Part] = ()
    """Variants from a catalogue. One that cannot be bought lacks `stock`."""


class Fault(NamedTuple):
    """Why a sentence is withheld."""

    kind: str
    """statement, promise, offer, link, code, name, date, duration, amount, percent, count, item or review."""
    reason: str
    truth: Wording = ""
    """The one fact that puts it right, if code knows one."""
