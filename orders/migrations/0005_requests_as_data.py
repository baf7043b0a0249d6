"""Requests held only the text that staff read. This reads their data out of it."""

import re
from typing import Any

from django.db import migrations
from django.db.models import F

ITEM_LINE = re.compile(r"(\d{1,7}) × (.{1,500})")


def return_data(details: str, order_items: Any) -> dict[str, Any]:
    """Each item had a line of "2 × name SKU", and the reason came last."""
    known = {" ".join(f"{item.name} {item.sku}".split()): item for item in order_items}
    items, reason = [], []
    for line in details.splitlines():
        if found := ITEM_LINE.fullmatch(line):
            item = known.get(found[2])
            named = {"name": item.name, "sku": item.sku} if item else {"name": found[2]}
            items.append({**named, "quantity": min(int(found[1]), 1_000_000), "is_sent_back": True})
        else:
            reason.append(line)
    return {"items": items, "reason": " ".join(reason)}


def fill_in(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    requests = apps.get_model("orders", "OrderRequest")._base_manager.using(database)
    items = apps.get_model("orders", "OrderItem")._base_manager.using(database)
    for pk, kind, details, order_id in list(
        requests.exclude(kind="cancel").values_list("pk", "kind", "details", "order")
    ):
        if kind == "address":
            data = {"address": {"line1": details}}
        else:
            data = return_data(details, items.filter(order=order_id) if order_id else ())
        requests.filter(pk=pk).update(data=data)
    requests.filter(status="rejected", closed_by="a newer address").update(status="replaced", closed_by="")
    # A shop that allowed no change of address would not want its items changed either.
    rules = apps.get_model("orders", "ShopRules")._base_manager.using(database)
    rules.update(change_items_until=F("change_address_until"))


class Migration(migrations.Migration):
    dependencies = [("orders", "0004_whole_orders_and_catalogue")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
