"""Reads and writes suites as YAML, with errors that name the file, the case and the field."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from django.utils import timezone
from msgspec import inspect

from conversations.evals.cases import Case, Suite
from orders.data import DATE_FIELDS, OrderData
from orders.data.products import ProductData

T = TypeVar("T")

BUNDLED = Path(__file__).parent / "suites"
MAX_BYTES = 5_000_000

_DATES = (*DATE_FIELDS, "refunded_at")


class SuiteError(Exception):
    pass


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


def read_suites(paths: list[Path], today: date | None = None) -> list[Suite]:
    suites = []
    for path in paths:
        files = sorted([*path.glob("*.yaml"), *path.glob("*.yml")]) if path.is_dir() else [path]
        if not files:
            raise SuiteError(f"{path}: there is no .yaml file in this folder.")
        for file in files:
            try:
                if file.stat().st_size > MAX_BYTES:
                    raise SuiteError(f"{file}: a suite may have {MAX_BYTES:,} bytes.")
                suites.append(parse_suite(file.read_bytes(), str(file), file.stem, today))
            except OSError as error:
                raise SuiteError(f"{file}: {error.strerror}.") from None
    return suites


def parse_suite(source: bytes | str, where: str, default_name: str, today: date | None = None) -> Suite:
    """Days in orders are counted from `today`, which should be the shop's."""
    today = today or timezone.now().date()
    try:
        document = yaml.load(source, _Loader)  # noqa: S506  (it builds only text, lists and dicts)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise SuiteError(f"{where}{place}: {getattr(error, 'problem', None) or error}.") from None
    if not isinstance(document, dict) or not isinstance(cases := document.pop("cases", None), list) or not cases:
        raise SuiteError(f"{where}: a suite needs a list under `cases`.")
    suite = _convert(document, Suite, where, today)
    suite.name = suite.name or default_name
    names: set[str] = set()
    for position, fields in enumerate(cases, 1):
        name = fields.get("name") if isinstance(fields, dict) else None
        place = f"{where}, case {name!r}" if name else f"{where}, case {position}"
        case = _convert(fields, Case, place, today)
        if case.name in names:
            raise SuiteError(f"{place}, name: another case has this name.")
        if case.turns[0].say is None:
            raise SuiteError(f"{place}, turns[0]: the first turn must have `say`.")
        _check_references(suite, case, place)
        suite.cases.append(case)
        names.add(case.name)
    return suite


def _check_references(suite: Suite, case: Case, place: str) -> None:
    known = {order.number for order in suite.orders_for(case)}
    in_requests = {request.order for request in case.expect.requests or () if request.order}
    for field, named in (("orders", set(case.expect.orders)), ("requests", in_requests)):
        if missing := named - known:
            raise SuiteError(f"{place}, expect.{field}: {missing.pop()} is not among the case's orders.")
    skus = Counter(variant.sku for product in suite.products_for(case) for variant in product.variants or ())
    if twice := [sku for sku, count in skus.items() if count > 1]:
        raise SuiteError(f"{place}, products: the SKU {twice[0]} is given twice.")


def _convert(fields: Any, shape: type[T], where: str, today: date) -> T:
    if isinstance(fields, dict):
        for name, part in (("orders", OrderData), ("products", ProductData)):
            _refuse_unknown_fields(fields.get(name), inspect.ListType(_shape_of(part)), f"{where}, {name}")
        for index, order in enumerate(_tables(fields.get("orders"))):
            if "status" not in order:
                raise SuiteError(f"{where}, orders[{index}]: `status` is missing.")
        for table, name in _dates_in(fields):
            if isinstance(table[name], str) and re.fullmatch(r"[+-]?\d{1,4}", table[name]):
                table[name] = today + timedelta(int(table[name]))
    try:
        return msgspec.convert(fields, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        raise SuiteError(f"{where}{f', {field}' if (field := path.strip('.`')) else ''}: {problem}.") from None


_shape_of = functools.cache(inspect.type_info)


def _refuse_unknown_fields(value: Any, shape: inspect.Type, where: str) -> None:
    """The API ignores a field that it does not know, but in a suite that is a typing error."""
    match shape:
        case inspect.Metadata():
            _refuse_unknown_fields(value, shape.type, where)
        case inspect.UnionType():
            for option in shape.types:
                _refuse_unknown_fields(value, option, where)
        case inspect.ListType() if isinstance(value, list):
            for index, entry in enumerate(value):
                _refuse_unknown_fields(entry, shape.item_type, f"{where}[{index}]")
        case inspect.StructType() if isinstance(value, dict):
            shapes = {field.encode_name: field.type for field in shape.fields}
            for name, entry in value.items():
                if name not in shapes:
                    raise SuiteError(f"{where}: `{name}` is not a field.")
                _refuse_unknown_fields(entry, shapes[name], f"{where}.{name}")


def _tables(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _dates_in(owner: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Where a suite's or a case's orders, parcels and refunds have dates."""
    for order in _tables(owner.get("orders")):
        for table in (order, *_tables(order.get("shipments")), *_tables(order.get("refunds"))):
            yield from ((table, name) for name in _DATES if table.get(name))


def dump_suite(suite: Suite, today: date) -> str:
    """Write a suite as YAML. Dates become days from the shop's `today`, so that the suite does not go out of date."""
    document = msgspec.to_builtins(suite)
    for owner in (document, *document["cases"]):
        for table, name in _dates_in(owner):
            table[name] = (date.fromisoformat(table[name]) - today).days
    return yaml.safe_dump(
        _without_empties(document), sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: _without_empties(entry) for name, entry in value.items() if entry not in ("", {}) or name == "rules"
        }
    return [_without_empties(entry) for entry in value] if isinstance(value, list) else value
