"""Gives an ending to each request that was closed before endings were stored, so that its card stops waiting."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

TOOLS = {"cancel": "cancel_order", "address": "change_shipping_address", "return": "start_return"}


def subject_of(request: Any) -> str:
    if request.kind == "address":
        return str(request.details)
    return ", ".join(f"{item['quantity']} × {item['name']}" for item in request.data.get("items", ()))


def add_endings(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model)._base_manager.using(schema_editor.connection.alias)

    endings = rows("conversations.RequestEnding")
    closed = rows("orders.OrderRequest").filter(call_id="", kind__in=TOOLS, closed_at__isnull=False)
    for request in list(closed.exclude(conversation_id=None).order_by("closed_at", "pk")):
        own = {"conversation_id": request.conversation_id}
        # A request was stored right after its confirmation, and its notice right after it was closed.
        confirmed = rows("conversations.Approval").filter(
            **own,
            tool=TOOLS[request.kind],
            status__in=("approved", "completed"),
            summary__contains=request.order_number,
            decided_at__lte=request.created_at,
        )
        approval = confirmed.order_by("-decided_at").first()
        if approval is None or endings.filter(**own, approval=approval).exists():
            continue
        notices = rows("conversations.Message").filter(
            **own, notice=request.status, author=request.order_number, created_at__gte=request.closed_at
        )
        taken = endings.filter(**own, notice__isnull=False).values("notice")
        endings.create(
            **own,
            tenant_id=request.tenant_id,
            approval=approval,
            notice=notices.exclude(pk__in=taken).order_by("pk").first(),  # A replaced request got none.
            state=request.status,
            action=request.kind,
            order_number=request.order_number,
            about=subject_of(request),
        )


class Migration(migrations.Migration):
    dependencies = [("conversations", "0008_request_endings"), ("orders", "0007_requests_as_work_items")]

    operations = [
        migrations.AlterField(
            model_name="requestending",
            name="notice",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="conversations.message"
            ),
        ),
        migrations.RunPython(add_endings, migrations.RunPython.noop),
    ]
