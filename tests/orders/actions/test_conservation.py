"""Random orders on which a customer asks for all that they can, while staff answer and the shop imports again."""

import random
from collections import Counter
from decimal import Decimal

from orders.models import OrderRequest
from orders.requests.action import action_of

SEEDS = 25
SWAPS = {"SH-M": "SH-XL", "SH-L": "SH-S"}


def random_item(chance):
    quantity = chance.randint(0, 3)
    shipped = chance.choice([quantity, quantity, chance.randint(0, quantity)])
    return {
        "name": "Shirt",
        "sku": chance.choice(list(SWAPS)),
        "quantity": quantity,
        "price": chance.choice(["0", "9.99", "20.00"]),
        "final_sale": chance.random() < 0.2,
        "shipped_quantity": shipped,
        "returned_quantity": chance.choice([0, 0, chance.randint(0, shipped)]),
    }


def random_amounts(chance, items):
    goods = sum(Decimal(item["price"]) * item["quantity"] for item in items)
    discount = round(goods * chance.choice([0, 15, 33]) / 100, 2)
    tax = round((goods - discount) * chance.choice([0, 7, 19]) / 100, 2)
    total = goods - discount + tax
    refunds = [{"amount": round(total / 2, 2)}] if chance.random() < 0.3 else []
    return {"discount": discount, "tax": tax, "total": total, "refunds": refunds}


def ask(ann, number, sku, tool):
    """Ask for one unit, and check that the look-up foretold the answer. Returns whether it was taken."""
    order = ann.call("get_order_status", order_number=number)
    is_offered = any(
        tool in order.get("can", []) + item.get("can", []) for item in order["items"] if item["sku"] == sku
    )
    wanted = {"item": sku, "quantity": 1} | ({"new_sku": SWAPS[sku]} if tool == "exchange_items" else {})
    proposal = ann.call(tool, order_number=number, items=[wanted])
    assert ("summary" in proposal) == is_offered, (order, proposal)
    return is_offered and ann.call(tool, proposal["summary"], order_number=number, items=[wanted])["outcome"]


def test_each_unit_goes_back_once_and_no_more_is_refunded_than_was_paid(ann):
    for seed in range(SEEDS):
        chance, number = random.Random(seed), f"A-{seed}"
        items = [random_item(chance) for _ in range(chance.randint(1, 4))]
        amounts = random_amounts(chance, items)
        ann.has_order(*items, number=number, **amounts)
        held = Counter()
        for item in items:
            held[item["sku"]] += 0 if item["final_sale"] else item["shipped_quantity"] - item["returned_quantity"]
        for _ in range(60):
            tool = chance.choice(["start_return", "start_return", "exchange_items"])
            if not any(ask(ann, number, sku, tool) for sku in sorted(held)):
                break
            if chance.random() < 0.5:
                ann.hears_back(chance.choice(["done", "done", "rejected"]))
            if chance.random() < 0.2:
                ann.has_order(*items, number=number, **amounts)
        standing = OrderRequest.objects.filter(order_number=number).exclude(status="rejected")
        assert Counter(item.sku for request in standing for item in request.items) == held, seed
        promised = sum(action_of(request).refund.amount for request in standing.filter(kind="return"))
        assert promised + sum(refund["amount"] for refund in amounts["refunds"]) <= amounts["total"], seed
        OrderRequest.objects.all().delete()
