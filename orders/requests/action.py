"""The base of every action. Each kind is one file in `orders/tools/actions`."""

from decimal import Decimal
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from agents.core import Refusal
from chatsite.lib.texts import Joined, Text, Wording
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, OrderRequest, ShopRules

OwnOrderEffect = Literal["applied", "started", "requested"]


class Obstacle(NamedTuple):
    """Why something cannot be done."""

    code: str
    in_brief: str
    """A few words, for a look-up."""
    sentence: Wording
    """What the customer is told."""

    def refusal(self, order: OrderData, kind: str) -> Refusal:
        repeated = {"action": kind} if self.code == "already_requested" else {}
        return Refusal(self.code, self.sentence, order_number=order.number, status=order.status, **repeated)


class Action(Struct, omit_defaults=True):
    """Something that a customer asks for, with all that is needed to carry it out. A request stores its fields."""

    kind: ClassVar[str]
    """Its name in requests, look-ups and the fact check, and of its table in `orders/chat_strings`."""
    tool_name: ClassVar[str]
    """The tool that asks for it, and the connector's call."""
    title: ClassVar[str]
    """What staff see it listed as."""
    status_when_done: ClassVar[str] = ""
    """The order's status once it is done, if it changes that."""
    statuses_that_suit: ClassVar[tuple[str, ...]] = ()
    """Staff are warned if the order moves to any other status while this waits for them."""
    is_for_items: ClassVar[bool] = False
    """It is about some items of an order, so look-ups ask `item_obstacle` for each."""
    is_in_look_ups: ClassVar[bool] = True
    """Look-ups say whether it is possible."""
    replaces_earlier: ClassVar[bool] = False
    """It takes the place of an open request of its kind."""
    every_connector_knows: ClassVar[bool] = False
    """Any other action is sent only to a connector that lists it."""
    is_only_for_staff: ClassVar[bool] = False
    """No connector is asked to do it."""

    @classmethod
    def text(cls, name: str, /, **values: object) -> Text:
        """One of the texts in this kind's table."""
        return Text(f"orders.{cls.kind}.{name}", **values)

    @classmethod
    def heading(cls, order_number: str) -> Text:
        """Begins a sentence about it: "A return for order A-1"."""
        return cls.text("heading", order=order_number)

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        """The shop's rule for it, as customers hear it."""
        raise NotImplementedError

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        """What rules it out for the whole order."""
        return None

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        """What rules it out for one item, if nothing does for the order."""
        return None

    @classmethod
    def is_possible(cls, situation: Situation) -> bool:
        """Whether the rules allow it for the order, and for at least one item if it is about items."""
        if cls.obstacle(situation):
            return False
        lines = situation.lines if cls.is_for_items else []
        return not lines or not all(cls.item_obstacle(situation, line) for line in lines)

    @classmethod
    def check(cls, situation: Situation) -> None:
        if obstacle := cls.obstacle(situation):
            raise obstacle.refusal(situation.order, cls.kind)

    def proposal(self, order: OrderData) -> Wording:
        """The sentence that the customer is asked to confirm."""
        raise NotImplementedError

    @property
    def terms(self) -> Wording:
        """What it will cost or give back, shown with the proposal."""
        return ""

    @property
    def figures(self) -> dict[str, Decimal]:
        """The sums in `terms` that a reply must get right, by their roles under `[amounts]` in the phrase files."""
        return {}

    @property
    def subject(self) -> Wording:
        """A few words that tell it from others of its kind. The model reads them."""
        return ""

    @property
    def details(self) -> str:
        """What staff need to know to carry it out."""
        return ""

    @property
    def on_own_order(self) -> OwnOrderEffect:
        """What confirming does to an order that lives here.

        It is `applied` at once, `started` and left for staff to finish, or only `requested` of them.
        """
        return "applied"

    def apply(self, order: Order, situation: Situation) -> None:
        """Change the stored order, which is locked. If this was a request, `situation` already has it as done."""

    def call_fields(self) -> dict[str, Any]:
        """What the connector's call holds, besides the order's number."""
        return {}

    def is_shown_in(self, situation: Situation) -> bool:
        """Whether the order, as the shop's own system now gives it, proves that this was carried out."""
        return False


A = TypeVar("A", bound=type[Action])

kinds: dict[str, type[Action]] = {}
"""Every action by its kind."""


def register(action: A) -> A:
    kinds[action.kind] = action
    return action


def action_of(request: OrderRequest) -> Action:
    """Raises `KeyError` for a kind that is not registered, so that no such request can pass as carried out."""
    return msgspec.convert(request.data, kinds[request.kind])


def rules_in_words(rules: ShopRules) -> str:
    return str(Joined([kind.rule(rules) for kind in kinds.values()]))
