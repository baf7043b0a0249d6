"""How many of tau2-bench's retail tasks a perfect model could complete, through the public API.

FOLDER is `data/tau2/domains/retail` of sierra-research/tau2-bench. A stand-in model makes each change that a task
expects. Its confirmation must name the order, the items and the amount that the task's own data gives.
"""

import argparse
import json
import threading
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import httpx
import servers

STATUSES = {"pending": "processing", "processed": "shipped", "delivered": "delivered", "cancelled": "cancelled"}
SWAPS = {"exchange_delivered_order_items": "exchange_items", "modify_pending_order_items": "change_order_items"}
FOR_STAFF = ("modify_user_address", "modify_pending_order_payment")


class Change(NamedTuple):
    tool: str
    arguments: dict
    expected: list[str]
    """What the confirmation must say."""


class Model(BaseHTTPRequestHandler):
    """Calls the tool that the customer's message spells out as JSON."""

    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]
        delta, reason = {"content": "Thank you."}, "stop"
        if last["role"] == "user":
            name, arguments = json.loads(last["content"])
            call = {"index": 0, "id": "call", "function": {"name": name, "arguments": json.dumps(arguments)}}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *arguments: object) -> None:
        pass


def address(given: dict) -> dict:
    names = {"line1": "address1", "line2": "address2", "city": "city", "region": "state", "postcode": "zip"}
    return {ours: given[theirs] for ours, theirs in names.items()} | {"country": "US"}


def product(given: dict) -> dict:
    variants = [
        {"sku": sku, "currency": "USD", **{name: variant[name] for name in ("options", "price", "available")}}
        for sku, variant in given["variants"].items()
    ]
    return {"id": given["product_id"], "name": given["name"], "variants": variants}


def order(given: dict, task: str) -> dict:
    """Each task has a customer and orders of its own, so that it sees no other task's changes."""
    items = [
        {"sku": item["item_id"], **{name: item[name] for name in ("name", "price", "options")}}
        for item in given["items"]
    ]
    last_week = (datetime.now(UTC) - timedelta(7)).date().isoformat()
    return {
        "number": f"{given['order_id']}-{task}",
        "customer_id": task,
        "status": STATUSES[given["status"]],
        "delivered_at": last_week if given["status"] == "delivered" else None,
        "currency": "USD",
        "total": str(sum(Decimal(str(item["price"])) for item in given["items"])),
        "address": address(given["address"]),
        "items": items,
    }


def change(action: dict, task: str, data: dict) -> Change | None:
    name, given = action["name"], action["arguments"]
    if name in FOR_STAFF:
        return Change("ask_staff", {"summary": f"{name}: {', '.join(given.values())}"}, [name])
    if not name.startswith(("cancel_", "modify_", "return_", "exchange_")):
        return None
    number = f"{given['order_id']}-{task}"
    about = {"order_number": number}
    if name == "cancel_pending_order":
        return Change("cancel_order", about, [f"Cancel order {number}"])
    if name == "modify_pending_order_address":
        return Change(
            "change_shipping_address", about | {"address": address(given)}, [number, *address(given).values()]
        )
    bought = {item["item_id"]: item for item in data["orders"][given["order_id"]]["items"]}
    old = [bought[sku] for sku in given["item_ids"]]
    paid = sum(Decimal(str(item["price"])) for item in old)
    items = [{"item": sku, "quantity": 1} for sku in given["item_ids"]]
    if name == "return_delivered_order_items":
        return Change("start_return", about | {"items": items}, [number, *map(label, old), f"refund: {paid:.2f} USD"])
    variants = {sku: each | variant for each in data["products"].values() for sku, variant in each["variants"].items()}
    new = [variants[sku] for sku in given["new_item_ids"]]
    more = sum(Decimal(str(variant["price"])) for variant in new) - paid
    terms = f"{abs(more):.2f} USD {'to pay' if more > 0 else 'back to you'}" if more else "no price difference"
    items = [item | {"new_sku": sku} for item, sku in zip(items, given["new_item_ids"], strict=True)]
    pairs = [f"{label(before)} → {label(after)}" for before, after in zip(old, new, strict=True)]
    return Change(SWAPS[name], about | {"items": items}, [number, *pairs[:8], terms])


def label(item: dict) -> str:
    options = [text for text in item["options"].values() if text.lower() not in item["name"].lower().split()]
    return f"{item['name']} ({', '.join(options)})"


def events(response: httpx.Response) -> Iterator[tuple[str, dict]]:
    for frame in response.raise_for_status().text.split("\n\n"):
        fields = dict(line.partition(": ")[::2] for line in frame.splitlines())
        if "event" in fields:
            yield fields["event"], json.loads(fields["data"])


def fault_in(client: httpx.Client, task: str, wanted: Change) -> str:
    headers, message = {"X-Customer-Id": task}, json.dumps([wanted.tool, wanted.arguments])
    asked = dict(events(client.post("/api/chat", json={"message": message}, headers=headers))).get("approval")
    if not asked:
        return "no confirmation was asked for"
    if missing := [words for words in wanted.expected if words not in asked["summary"]]:
        return f"{asked['summary']!r} lacks {missing}"
    answer = client.post(f"/api/approvals/{asked['approvalId']}", json={"approve": True}, headers=headers)
    receipt = dict(events(answer))["receipt"]
    return "" if receipt["status"] == "completed" else receipt["text"]


def play(client: httpx.Client, data: dict, tasks: list[dict]) -> None:
    client.post("/api/products", json={"products": list(map(product, data["products"].values()))}).raise_for_status()
    outcomes: Counter[str] = Counter()
    for task in tasks:
        name, actions = f"T{task['id']}", task["evaluation_criteria"]["actions"]
        named = {action["arguments"].get("order_id") for action in actions} & data["orders"].keys()
        client.post(
            "/api/orders", json={"orders": [order(data["orders"][key], name) for key in named]}
        ).raise_for_status()
        changes = [wanted for action in actions if (wanted := change(action, name, data))]
        faults = [(wanted.tool, fault) for wanted in changes if (fault := fault_in(client, name, wanted))]
        for tool, fault in faults:
            print(f"Task {task['id']}, {tool}: {fault}")
        needs_staff = any(wanted.tool == "ask_staff" for wanted in changes)
        outcomes["failed" if faults else "completed with ask_staff" if needs_staff else "completed"] += 1
    print(f"Of {len(tasks)} tasks: {', '.join(f'{count} {outcome}' for outcome, count in outcomes.most_common())}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model, servers.site() as site:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        site.use_model(f"http://127.0.0.1:{model.server_port}/v1")
        site.manage("create_tenant", "retail")
        key = site.manage("issue_key", "--tenant", "retail")
        with site.serving() as server, httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=60) as api:
            api.headers["Authorization"] = f"Bearer {key}"
            play(api, *(json.loads((folder / name).read_text()) for name in ("db.json", "tasks.json")))
