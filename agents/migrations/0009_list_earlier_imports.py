"""Lists what `import_knowledge` has imported so far as sources. They have no schedule until an owner sets one."""

from typing import Any

from django.db import migrations
from django.db.models import Max


def add_sources(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    articles = apps.get_model("agents", "Article")._base_manager.using(database).exclude(origin="")
    sources = apps.get_model("agents", "KnowledgeSource")._base_manager.using(database)
    for tenant_id, origin, latest in articles.values_list("tenant", "origin").annotate(Max("updated_at")):
        sources.get_or_create(tenant_id=tenant_id, origin=origin, defaults={"refresh_days": 0, "started_at": latest})


class Migration(migrations.Migration):
    dependencies = [("agents", "0008_knowledge_sources")]

    operations = [migrations.RunPython(add_sources, migrations.RunPython.noop)]
