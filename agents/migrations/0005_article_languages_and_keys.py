from django.db import migrations, models

import agents.models.knowledge


class Migration(migrations.Migration):
    dependencies = [("agents", "0004_cache_writes_and_calls_under_way")]

    operations = [
        migrations.AddField(
            model_name="article",
            name="language",
            field=models.CharField(
                blank=True,
                choices=agents.models.knowledge.language_choices,
                help_text="Empty to have it worked out from the text.",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="article",
            name="detected_language",
            field=models.CharField(blank=True, editable=False, max_length=8),
        ),
        migrations.AddField(
            model_name="article",
            name="key",
            field=models.CharField(
                blank=True, editable=False, help_text="The shop's name for it in the API.", max_length=200
            ),
        ),
        migrations.AddIndex(
            model_name="article",
            index=models.Index(
                fields=["tenant", "is_published", "language", "detected_language"], name="article_languages"
            ),
        ),
        migrations.AddConstraint(
            model_name="article",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("tenant", "key"), name="one_article_for_a_key"
            ),
        ),
    ]
