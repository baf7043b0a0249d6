from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="mark",
            name="marks_by_figure",
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(fields=["figure", "day", "tenant", "agent", "model"], name="marks_by_figure"),
        ),
    ]
