"""Finds the imported articles that staff have edited, by the admin's log, so that a refresh keeps their text."""

from typing import Any

from django.db import migrations
from django.db.models import Max, Q


def mark_edited(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    articles = apps.get_model("agents", "Article")._base_manager.using(database).exclude(source="")
    entries = apps.get_model("admin", "LogEntry")._base_manager.using(database)
    log = entries.filter(content_type__app_label="agents", content_type__model="article").order_by()
    edits = log.filter(Q(change_message__icontains='"title"') | Q(change_message__icontains='"body"'))
    latest = log.filter(object_id__in=edits.values("object_id")).values_list("object_id").annotate(Max("action_time"))
    for pk, saved_at in list(latest):
        # If the article has changed since staff last saved it, an import has replaced their text already.
        articles.filter(pk=pk, updated_at__lte=saved_at).update(is_edited=True)


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("agents", "0011_article_edits_and_requests"),
    ]

    operations = [migrations.RunPython(mark_edited, migrations.RunPython.noop)]
