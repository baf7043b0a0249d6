"""Puts an address that awaits confirmation in its tool's present form, and gives each shop a zone."""

import json
from typing import Any

from django.db import migrations


def reshape_arguments(apps: Any, schema_editor: Any) -> None:
    approvals = apps.get_model("conversations", "Approval")._base_manager.using(schema_editor.connection.alias)
    pending = approvals.filter(status="pending", tool="change_shipping_address")
    for pk, text in list(pending.values_list("pk", "arguments")):
        arguments = json.loads(text)
        arguments["address"] = {"line1": str(arguments["address"])}
        approvals.filter(pk=pk).update(arguments=json.dumps(arguments))


def copy_time_zones(apps: Any, schema_editor: Any) -> None:
    """The zone of the opening hours is the only one that a shop has named."""
    database = schema_editor.connection.alias
    tenants = apps.get_model("tenants", "Tenant")._base_manager.using(database)
    settings = apps.get_model("conversations", "HandoffSettings")._base_manager.using(database)
    for tenant_id, zone in list(settings.exclude(time_zone="").values_list("tenant", "time_zone")):
        tenants.filter(pk=tenant_id).update(time_zone=zone)


class Migration(migrations.Migration):
    dependencies = [("conversations", "0005_hours_in_the_shops_zone"), ("tenants", "0006_time_zone")]

    operations = [
        migrations.RunPython(reshape_arguments, migrations.RunPython.noop),
        migrations.RunPython(copy_time_zones, migrations.RunPython.noop),
    ]
