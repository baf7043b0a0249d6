"""Measures the fact check on labelled replies: folders that each hold orders.csv and cases.jsonl."""

import argparse
import csv
import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from agents.facts.evidence.conversation import Evidence
    from agents.facts.evidence.records import Fault

TODAY = date(2027, 1, 2)
FIELDS = (
    "status",
    "placed_at",
    "estimated_delivery",
    "delivered_at",
    "carrier",
    "tracking_number",
    "total",
    "currency",
)


def lookup_results(path: Path) -> dict[str, str]:
    """Each order as `get_order_status` gives it."""
    orders: dict[str, dict] = defaultdict(lambda: {"items": []})
    for row in csv.DictReader(path.read_text().splitlines()):
        orders[row["number"]].update({name: row[name] for name in FIELDS if row[name]}, order_number=row["number"])
        item = {"name": row["item_name"], "sku": row["item_sku"], "price": row["item_price"]}
        orders[row["number"]]["items"].append(item | {"quantity": int(row["item_quantity"])})
    for order in orders.values():
        order["item_count"] = sum(item["quantity"] for item in order["items"])
    return {number: json.dumps(order) for number, order in orders.items()}


def through_gate(evidence: "Evidence", pieces: Iterable[str], today: date = TODAY) -> "tuple[str, Fault | None]":
    """What the customer sees of a reply that arrives in these pieces, and why the rest is withheld."""
    from agents.facts.checker import Checker
    from agents.facts.gate import Gate

    gate, shown = Gate(Checker(lambda: evidence, evidence.language, today).check, has_results=True), []
    for piece in pieces:
        if gate.add(piece):
            gate.check()
        shown.append(gate.release())
    gate.check(is_last=True)
    return "".join(shown) + gate.release(), gate.fault


def after_lookup(question: str, result: str) -> "Evidence":
    from agents import registry
    from agents.core import Message
    from agents.facts.evidence.conversation import Evidence

    messages = [Message("user", question), Message("tool", result, tool="get_order_status")]
    return Evidence("", messages, registry.tools.values(), "en")


def measure(folder: Path, *, verbose: bool = False) -> tuple[float, float]:
    """The share of false statements withheld, and the share of true replies altered."""
    results, right = lookup_results(folder / "orders.csv"), {True: [], False: []}
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        evidence = after_lookup(case["question"], results[case["order"]])
        shown, fault = through_gate(evidence, re.findall(r"\s?[^\s]{1,5}|\s", case["reply"]))
        passed = shown == case["reply"] if case["supported"] else bool(fault) and case["false_part"] not in shown
        right[case["supported"]].append(passed)
        if verbose and not passed:
            print(case["id"], case["kind"], repr(case["question"]), repr(case["reply"]), case["false_part"], fault)
    return sum(right[False]) / len(right[False]), 1 - sum(right[True]) / len(right[True])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each case that is judged wrongly")
    args = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory() as data_dir:
        os.environ.update(DJANGO_SETTINGS_MODULE="chatsite.settings", DATA_DIR=data_dir)
        django.setup()
        for folder in args.folders:
            withheld, altered = measure(folder, verbose=args.verbose)
            print(f"{folder}: {withheld:.1%} of false withheld, {altered:.1%} of true altered")
