from typing import Any

from django.db import migrations

from agents.knowledge.importing.front_matter import split_front_matter
from chatsite.lib.article_text import cut_into_passages, without_comments


def hide_comments_and_drafts(apps: Any, schema_editor: Any) -> None:
    """Bodies stay as they are. Front matter that an earlier import did not recognise is still in them."""
    articles, passages = apps.get_model("agents", "Article"), apps.get_model("agents", "Passage")
    for pk in list(articles.objects.values_list("pk", flat=True)):
        article = articles.objects.get(pk=pk)
        if article.source and article.is_published and split_front_matter(article.body).is_draft:
            articles.objects.filter(pk=pk).update(is_published=False, is_held_as_draft=True)
        if without_comments(article.body) != article.body:
            passages.objects.filter(article=pk).delete()
            texts = cut_into_passages(article.body) or [article.title]
            passages.objects.bulk_create(passages(article_id=pk, text=text) for text in texts)


class Migration(migrations.Migration):
    dependencies = [("agents", "0002_article_drafts")]

    operations = [migrations.RunPython(hide_comments_and_drafts, migrations.RunPython.noop)]
