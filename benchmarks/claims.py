"""Measures the fact check on labelled replies: folders that each hold orders.csv and cases.jsonl."""

import argparse
import csv
import json
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

import django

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


def measure(folder: Path, *, verbose: bool = False) -> tuple[float, float, float]:
    """The share of false statements withheld, the share of true replies altered, and CPU milliseconds for a reply."""
    from agents import registry
    from agents.core import Message
    from agents.facts.evidence import Evidence
    from agents.facts.gate import Gate
    from agents.facts.wording import wording

    results, right = lookup_results(folder / "orders.csv"), {True: [], False: []}
    cases, words = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()], wording()
    started = time.process_time()
    for case in cases:
        messages = [Message("user", case["question"]), Message("tool", results[case["order"]], tool="get_order_status")]
        evidence = Evidence("", messages, registry.tools.values(), words)
        gate = Gate(words, lambda evidence=evidence: evidence, case["question"], date(2027, 1, 2))
        shown = "".join(map(gate.feed, re.findall(r"\s?[^\s]{1,5}|\s", case["reply"]))) + gate.finish()
        passed = shown == case["reply"] if case["supported"] else bool(gate.fault) and case["false_part"] not in shown
        right[case["supported"]].append(passed)
        if verbose and not passed:
            print(case["id"], case["kind"], repr(case["question"]), repr(case["reply"]), case["false_part"], gate.fault)
    milliseconds = (time.process_time() - started) * 1000 / len(cases)
    return sum(right[False]) / len(right[False]), 1 - sum(right[True]) / len(right[True]), milliseconds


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
            withheld, altered, cpu = measure(folder, verbose=args.verbose)
            print(f"{folder}: {withheld:.1%} of false withheld, {altered:.1%} of true altered, {cpu:.2f} ms a reply")
