from typing import Any

from django.db import migrations

from chatsite.lib.article_text import without_comments
from chatsite.lib.languages import language_of


def detect_languages(apps: Any, schema_editor: Any) -> None:
    articles = apps.get_model("agents", "Article").objects
    for pk in list(articles.values_list("pk", flat=True)):
        title, body = articles.values_list("title", "body").get(pk=pk)
        articles.filter(pk=pk).update(detected_language=language_of(f"{title}\n{without_comments(body)}"))


class Migration(migrations.Migration):
    dependencies = [("agents", "0005_article_languages_and_keys")]

    operations = [migrations.RunPython(detect_languages, migrations.RunPython.noop)]
