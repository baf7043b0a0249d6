from typing import Any

from django.db import migrations
from django.utils import timezone

from chatsite.lib.article_text import cut_into_passages


def give_passages_their_table_headers(apps: Any, schema_editor: Any) -> None:
    """Importing again would not do it, since an article whose text is unchanged is not saved."""
    articles, passages = apps.get_model("agents", "Article"), apps.get_model("agents", "Passage")
    for pk in list(articles.objects.filter(body__contains="|").values_list("pk", flat=True)):
        texts = cut_into_passages(articles.objects.get(pk=pk).body)
        stored = passages.objects.filter(article=pk)
        if texts and texts != list(stored.order_by("pk").values_list("text", flat=True)):
            stored.delete()
            passages.objects.bulk_create(passages(article_id=pk, text=text) for text in texts)
            articles.objects.filter(pk=pk).update(updated_at=timezone.now())  # So that it is indexed again.


class Migration(migrations.Migration):
    dependencies = [("agents", "0006_detect_article_languages")]

    operations = [migrations.RunPython(give_passages_their_table_headers, migrations.RunPython.noop)]
