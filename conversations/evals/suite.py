"""The suite format, and reading it with errors that name the file, the case and the field."""

import re
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import yaml
from django.utils import timezone
from msgspec import Meta, Struct

from agents import registry
from chatsite.lib.text import is_storable
from orders import numbers
from orders.data import DATE_FIELDS, ItemData, OrderData, Status
from orders.data.checks import check_text

T = TypeVar("T")

BUNDLED = Path(__file__).parent / "suites"
MAX_BYTES = 5_000_000

Positive = Annotated[float, Meta(gt=0)]
Text = Annotated[str, Meta(min_length=1)]


class SuiteError(Exception):
    pass


class _Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class TurnExpectation(_Strict):
    tools: list[str | dict[str, dict[str, str]]] = []
    no_tools: Literal["all"] | list[str] = []
    contains: list[Text] = []
    contains_any: list[Text] = []
    not_contains: list[Text] = []
    matches: str = ""
    asks_approval: bool | None = None
    judge: str = ""
    max_first_token_ms: Positive | None = None
    max_seconds: Positive | None = None

    def __post_init__(self) -> None:
        named = [name for entry in self.tools for name in ([entry] if isinstance(entry, str) else entry)]
        for field, names in (("tools", named), ("no_tools", [] if self.no_tools == "all" else self.no_tools)):
            if unknown := set(names) - registry.tools.keys():
                raise ValueError(f"`{field}` names {unknown.pop()!r}, which is not a tool")
        try:
            re.compile(self.matches)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`matches` is not a regular expression: {error}") from None


class CaseTurn(_Strict):
    say: Text | None = None
    approve: bool | None = None
    expect: TurnExpectation = msgspec.field(default_factory=TurnExpectation)

    def __post_init__(self) -> None:
        if (self.say is None) == (self.approve is None):
            raise ValueError("A turn needs either `say` or `approve`")
        if self.say and not (self.say.strip() and is_storable(self.say)):
            raise ValueError("`say` is blank or holds a NUL character")


class CaseExpectation(_Strict):
    orders: dict[str, Status] = {}
    """The status that each named order must end in. Any other order must keep its own."""
    facts: bool = True
    max_cost: Positive | None = None


class Rules(_Strict):
    cancel_until: Literal["shipped", "paid", "never"] = "shipped"
    change_address_until: Literal["shipped", "paid", "never"] = "shipped"
    return_days: Annotated[int, Meta(ge=0, le=3650)] = 30
    return_days_from: Literal["estimated_delivery", "shipped_at", "placed_at"] = "shipped_at"
    final_sale_skus: str = ""


class Case(_Strict):
    name: Text
    turns: Annotated[list[CaseTurn], Meta(min_length=1)]
    customer: Annotated[str, Meta(max_length=200)] = ""
    email: Annotated[str, Meta(max_length=254)] = ""
    orders: list[OrderData] = []
    expect: CaseExpectation = msgspec.field(default_factory=CaseExpectation)

    def __post_init__(self) -> None:
        check_text("customer", self.customer, 200)
        check_text("email", self.email.lower(), 254)


class Suite(_Strict):
    name: str = ""
    customer: Annotated[str, Meta(min_length=1, max_length=200)] = "customer"
    rules: Rules | None = None
    """The shop rules to run under. Without any, the tenant's own apply."""
    orders_are_copies: bool = False
    orders: list[OrderData] = []
    cases: list[Case] = []

    def __post_init__(self) -> None:
        check_text("customer", self.customer, 200)

    def orders_for(self, case: Case) -> list[OrderData]:
        return list({numbers.lookup_key(order.number): order for order in (*self.orders, *case.orders)}.values())


class _Loader(yaml.BaseLoader):
    """Reads every value as text, so that `no` and `0123` stay as written. The structs then give the types."""

    _size = 0

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """Limit the document's size, counting an alias at each use. A few lines could otherwise stand for gigabytes."""
        self._size += len(node.value) or 1
        if self._size > MAX_BYTES:
            raise yaml.MarkedYAMLError(problem=f"with its aliases written out, it has over {MAX_BYTES:,} bytes")
        self.constructed_objects.clear()
        return super().construct_object(node, deep)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        counts = Counter(key.value for key, _ in node.value if isinstance(key.value, str))
        if twice := [key for key, _ in node.value if isinstance(key.value, str) and counts[key.value] > 1]:
            raise yaml.MarkedYAMLError(problem=f"`{twice[-1].value}` is given twice", problem_mark=twice[-1].start_mark)
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value != ""}


def read_suites(paths: list[Path]) -> list[Suite]:
    suites = []
    for path in paths:
        files = sorted([*path.glob("*.yaml"), *path.glob("*.yml")]) if path.is_dir() else [path]
        if not files:
            raise SuiteError(f"{path}: there is no .yaml file in this folder.")
        for file in files:
            try:
                if file.stat().st_size > MAX_BYTES:
                    raise SuiteError(f"{file}: a suite may have {MAX_BYTES:,} bytes.")
                suites.append(parse_suite(file.read_bytes(), str(file), file.stem))
            except OSError as error:
                raise SuiteError(f"{file}: {error.strerror}.") from None
    return suites


def parse_suite(source: bytes | str, where: str, default_name: str) -> Suite:
    try:
        document = yaml.load(source, _Loader)  # noqa: S506  (it builds only text, lists and dicts)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise SuiteError(f"{where}{place}: {getattr(error, 'problem', None) or error}.") from None
    if not isinstance(document, dict) or not isinstance(cases := document.pop("cases", None), list) or not cases:
        raise SuiteError(f"{where}: a suite needs a list under `cases`.")
    suite = _convert(document, Suite, where)
    suite.name = suite.name or default_name
    names: set[str] = set()
    for position, fields in enumerate(cases, 1):
        name = fields.get("name") if isinstance(fields, dict) else None
        place = f"{where}, case {name!r}" if name else f"{where}, case {position}"
        case = _convert(fields, Case, place)
        if case.name in names:
            raise SuiteError(f"{place}, name: another case has this name.")
        if case.turns[0].say is None:
            raise SuiteError(f"{place}, turns[0]: the first turn must have `say`.")
        if missing := case.expect.orders.keys() - {order.number for order in suite.orders_for(case)}:
            raise SuiteError(f"{place}, expect.orders: {missing.pop()} is not among the case's orders.")
        suite.cases.append(case)
        names.add(case.name)
    return suite


def _convert(fields: Any, shape: type[T], where: str) -> T:
    orders = fields.get("orders") if isinstance(fields, dict) else None
    for index, order in enumerate(orders if isinstance(orders, list) else ()):
        if isinstance(order, dict):
            _prepare_order(order, f"{where}, orders[{index}]")
    try:
        return msgspec.convert(fields, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        raise SuiteError(f"{where}{f', {field}' if (field := path.strip('.`')) else ''}: {problem}.") from None


def _prepare_order(order: dict[str, Any], where: str) -> None:
    """Refuse unknown fields, which in a suite are typing errors, and turn offsets in days into dates."""
    items = [item for item in order.get("items", ()) if isinstance(item, dict)]
    unknown = (order.keys() - set(OrderData.__struct_fields__)).union(
        *(i.keys() - set(ItemData.__struct_encode_fields__) for i in items)
    )
    if unknown or "status" not in order:
        raise SuiteError(f"{where}: {f'`{unknown.pop()}` is not a field' if unknown else '`status` is missing'}.")
    for name in DATE_FIELDS:
        if re.fullmatch(r"[+-]?\d{1,4}", str(order.get(name))):
            order[name] = timezone.localdate() + timedelta(int(order[name]))


def dump_suite(suite: Suite) -> str:
    """Write a suite as YAML. Dates become days from today, so that the suite does not go out of date."""
    document, today = msgspec.to_builtins(suite), timezone.localdate()
    owners: list[Suite | Case] = [suite, *suite.cases]
    for owner, fields in zip(owners, [document, *document["cases"]], strict=True):
        for order, written in zip(owner.orders, fields.get("orders", ()), strict=True):
            written.update({name: (day - today).days for name in DATE_FIELDS if (day := getattr(order, name))})
    return yaml.safe_dump(
        _without_empties(document), sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: _without_empties(entry) for name, entry in value.items() if entry not in ("", {}) or name == "rules"
        }
    return [_without_empties(entry) for entry in value] if isinstance(value, list) else value
