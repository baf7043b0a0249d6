"""A small shop backend that answers the connector's calls. It needs only the standard library.

python manage.py export_orders --tenant demo > orders.csv
python docs/examples/shop.py orders.csv --secret whsec_…
"""

import argparse
import base64
import csv
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NOT_SHIPPED = ("awaiting_payment", "processing")
TOO_LATE = "The warehouse has this order already."
FIELD_OF = {
    "needs_shipping": "requires_shipping",
    "units_shipped": "shipped_quantity",
    "units_refunded": "refunded_quantity",
    "units_returned": "returned_quantity",
}


def read_orders(path):
    orders = {}
    with open(path, encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            fields, item, address = {}, {}, {}
            for column, cell in row.items():
                part = item if column.startswith("item_") else address if column.startswith("address_") else fields
                if cell:
                    name = column.removeprefix("item_").removeprefix("address_").removesuffix("_json")
                    part[FIELD_OF.get(name, name)] = value_of(column, cell)
            order = orders.setdefault(row["number"], fields | {"address": address or None, "items": []})
            order["items"] += [item] if "name" in item else []
    return list(orders.values())


def value_of(column, cell):
    if column.endswith("_json"):
        return json.loads(cell)
    if column in ("item_final_sale", "item_needs_shipping"):
        return cell == "yes"
    return int(cell) if column.startswith(("item_quantity", "item_units_")) else cell


class Shop(ThreadingHTTPServer):
    def __init__(self, port, orders, secret):
        super().__init__(("127.0.0.1", port), Handler)
        self.orders, self.key = orders, base64.b64decode(secret.removeprefix("whsec_"))
        self.answered, self.lock = {}, threading.Lock()

    def is_signed(self, headers, body):
        timestamp = headers.get("webhook-timestamp", "")
        signed = f"{headers.get('webhook-id')}.{timestamp}.".encode() + body
        expected = b"v1," + base64.b64encode(hmac.digest(self.key, signed, "sha256"))
        is_recent = timestamp.isdecimal() and abs(time.time() - int(timestamp)) < 300
        return is_recent and hmac.compare_digest(expected, headers.get("webhook-signature", "").encode())

    def answer(self, call):
        own = [order for order in self.orders if belongs_to(order, call["customer"])]
        if call["action"] == "list_orders":
            own.sort(key=lambda order: order.get("placed_at", ""), reverse=True)
            return 200, {"orders": own[: call["limit"]], "order_count": len(own)}
        if call["action"] == "get_order":
            own.sort(key=lambda order: letters(order["number"]) != letters(call["order_number"]))  # A-1 is not B-1.
            order = next((order for order in own if digits(order["number"]) == call["order_digits"]), None)
            return (200, {"order": order, "actions": list(ACTIONS)}) if order else (404, {})
        if not (order := next((order for order in own if order["number"] == call["order_number"]), None)):
            return 404, {}
        if call["action"] not in ACTIONS:
            return 400, {}
        refusal = ACTIONS[call["action"]](order, call)
        return (409, {"message": refusal}) if refusal else (200, {})


# Each action changes the order, or returns why it cannot.


def cancel_order(order, call):
    if order["status"] not in NOT_SHIPPED:
        return TOO_LATE
    order["status"] = "cancelled"


def change_shipping_address(order, call):
    if order["status"] not in NOT_SHIPPED:
        return TOO_LATE
    order["shipping_address"], order["address"] = call["address"], call.get("address_fields")


def send_back(order, call):
    """Start a return or, for items with a `new_sku`, an exchange. It may be for only some of the units."""
    earlier, wanted = order.setdefault("return", []), call.get("items", [])
    if any(units(earlier + wanted, item) > units(order["items"], item) for item in wanted):
        return "A return is open for this order already."
    earlier += wanted


def change_order_items(order, call):
    if order["status"] not in NOT_SHIPPED:
        return TOO_LATE
    if any(units(call["items"], item) > units(order["items"], item) for item in call["items"]):
        return "The order no longer has those items."
    for wanted in call["items"]:
        left = wanted["quantity"]
        for line in [line for line in order["items"] if is_same(line, wanted)]:
            count = min(left, line.get("quantity", 1))
            line["quantity"], left = line.get("quantity", 1) - count, left - count
            # A real shop takes the new variant's options and price from its catalogue, and settles the difference.
            order["items"].append({"name": line["name"], "sku": wanted["new_sku"], "quantity": count})
    order["items"] = [line for line in order["items"] if line.get("quantity", 1)]


ACTIONS = {
    "cancel_order": cancel_order,
    "change_shipping_address": change_shipping_address,
    "start_return": send_back,
    "exchange_items": send_back,
    "change_order_items": change_order_items,
}


def is_same(line, item):
    return (line["name"], line.get("sku", "")) == (item["name"], item["sku"])


def units(lines, item):
    return sum(line.get("quantity", 1) for line in lines if is_same(line, item))


def belongs_to(order, customer):
    if order.get("customer_id"):
        return order["customer_id"] == customer["id"]
    return bool(customer["email"]) and order.get("email") == customer["email"]


def digits(number):
    return "".join(filter(str.isdigit, number)).lstrip("0")


def letters(number):
    return "".join(filter(str.isalpha, number)).upper()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        shop, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, document = 401, {}
        if shop.is_signed(self.headers, body):
            with shop.lock:  # A call that is sent again gets its first answer, and changes nothing.
                if (key := self.headers["Idempotency-Key"]) not in shop.answered:
                    shop.answered[key] = shop.answer(json.loads(body))
                status, document = shop.answered[key]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orders", help="a plain order CSV")
    parser.add_argument("--secret", required=True, help="the connector's signing secret, from the admin")
    parser.add_argument("--port", type=int, default=8100)
    args = parser.parse_args()
    Shop(args.port, read_orders(args.orders), args.secret).serve_forever()
