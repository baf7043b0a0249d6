"""Finds the items and quantities that a customer means."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from chatsite.lib.texts import Text
from orders import wording
from orders.calculations.lines import Line
from orders.calculations.matching import folded
from orders.calculations.situation import Situation
from orders.data import AskedItem
from orders.data.items import Replacement
from orders.requests.action import Action, Obstacle

NAMED_CHOICES = 20

_WORD = re.compile(r"[^\W_]+")


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    item: Annotated[str, Field(max_length=500, description="Its SKU, or its name.")]
    quantity: Annotated[int | None, Field(ge=1, description="Leave out for all of them.")] = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: object) -> object:
        """Small models often give only the name, or copy an item's `sku` and `name` from a look-up."""
        if isinstance(given, dict) and "item" not in given and (item := given.get("sku") or given.get("name")):
            return {"item": item} | {key: value for key, value in given.items() if key not in ("sku", "name")}
        return {"item": given} if isinstance(given, str) else given


def _as_list(given: object) -> object:
    """Small models often give a list as JSON text, or its only entry without it."""
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    return [given] if given and isinstance(given, str | dict) else given


AS_LIST = BeforeValidator(_as_list)


W = TypeVar("W", bound=Wanted)


class Choice(NamedTuple, Generic[W]):
    line: Line
    quantity: int
    wanted: W


class _Names(NamedTuple):
    """What an item may be called, folded."""

    line: Line
    sku: str
    label: str
    name: str
    words: set[str]


def choose(
    action: type[Action],
    situation: Situation,
    wanted: Sequence[W],
    available: Callable[[Line], int],
    *,
    is_confirmed: bool = False,
) -> list[Choice[W]]:
    """The units that are wanted, or a `Refusal`. What was requested before is left out, if anything else remains.

    Once it `is_confirmed`, a name that fits several items means them all. The result must still match what the
    customer saw.
    """
    names = [_names_of(line, situation.sku_of(line.item)) for line in situation.lines]
    named = [_named(action, situation, names, each.item, is_confirmed) for each in wanted]
    mentions = Counter(id(lines[0]) for lines in named)
    taken: Counter[int] = Counter()
    choices: list[Choice[W]] = []
    repeated = None
    for position, (each, lines) in enumerate(zip(wanted, named, strict=True)):
        obstacles = [action.item_obstacle(situation, line) for line in lines]
        if not (free := [line for line, obstacle in zip(lines, obstacles, strict=True) if not obstacle]):
            obstacle = next(filter(None, obstacles))
            if obstacle.code != "already_requested":
                raise obstacle.refusal(situation.order, action.kind)
            repeated = obstacle
            continue
        left = sum(available(line) - taken[id(line)] for line in free)
        if not left and not each.quantity and each in wanted[:position]:
            continue
        # An item that is named several times is meant once for each.
        count = each.quantity or (left if mentions[id(lines[0])] == 1 else 1)
        if count > left:
            raise _too_many(free[0], sum(map(available, free))).refusal(situation.order, action.kind)
        for line in free:
            if units := min(count, available(line) - taken[id(line)]):
                choices.append(Choice(line, units, each))
                taken[id(line)] += units
                count -= units
    if repeated and not choices:
        raise repeated.refusal(situation.order, action.kind)
    return choices


def asked_item(line: Line, quantity: int, *, is_sent_back: bool, new: Replacement | None = None) -> AskedItem:
    item = line.item
    gone_otherwise = line.gone - line.asked_back if is_sent_back else 0
    units = (item.sku, quantity, item.name, item.options)
    return AskedItem(*units, item.price, new, is_sent_back, gone_otherwise, line.position)


def _too_many(line: Line, most: int) -> Obstacle:
    return Obstacle("too_many", "", Text("orders.items.too_many", most=most, item=line.item.label))


def _named(
    action: type[Action], situation: Situation, names: list[_Names], text: str, may_be_several: bool
) -> list[Line]:
    """The lines of the one item that the text names. There are several if it was bought at different prices."""
    lines, typed = situation.lines, folded(text)
    words = _words(typed)
    tests: list[Callable[[_Names], bool]] = [
        lambda each: typed == each.sku,
        lambda each: typed == each.label,
        lambda each: typed == each.name,
        lambda each: bool(words) and words <= each.words,
        lambda each: typed.removesuffix("s") in each.name,
    ]
    matches = ([each.line for each in names if test(each)] for test in tests)
    found = next(filter(None, matches), []) if typed else []
    if len({(line.item.label, line.item.sku) for line in found}) == 1 or (found and may_be_several):
        return found
    choices = dict.fromkeys(wording.with_sku(line.item) for line in found or lines)
    sentence = Text(
        "orders.items.unclear", order=situation.order.number, items=", ".join(list(choices)[:NAMED_CHOICES])
    )
    raise Obstacle("item_unclear", "", sentence).refusal(situation.order, action.kind)


def _names_of(line: Line, sku: str) -> _Names:
    item = line.item
    options = [text for pair in (item.options or {}).items() for text in pair]
    words = _words(folded(" ".join([item.name, item.sku, "sku", *options])))
    return _Names(line, folded(sku), folded(item.label), folded(item.name), words)


def _words(text: str) -> set[str]:
    """The words without a plural's ending. A short one keeps it, since it may be a size."""
    return {word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text)}
