import json
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def unpack_jobs(apps: Any, schema_editor: Any) -> None:
    """Each was stored as one message of the huey library, with the task's module before its name."""
    for job in apps.get_model("tenants", "Job").objects.using(schema_editor.connection.alias).iterator():
        message = json.loads(job.data)["value"]
        job.name, job.arguments = message["name"].rpartition(".")[2], message.get("args", [])
        job.save()


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=300)),
                ("text", models.TextField()),
                ("page", models.CharField(blank=True, max_length=100)),
                (
                    "is_standing",
                    models.BooleanField(default=False, help_text="Read from the settings, and so ends with its cause."),
                ),
                ("began_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("mailed_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="arguments",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="job",
            name="attempts",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="is_periodic",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="lease",
            field=models.CharField(blank=True, help_text="Names the attempt that is under way.", max_length=16),
        ),
        migrations.AddField(
            model_name="job",
            name="name",
            field=models.CharField(default="", max_length=100),
            preserve_default=False,
        ),
        migrations.RunPython(unpack_jobs),
        migrations.RemoveField(
            model_name="job",
            name="data",
        ),
        migrations.AddField(
            model_name="job",
            name="tenant",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_periodic", True)), fields=("name",), name="one_periodic_job"
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(fields=("tenant", "key"), name="one_alert_per_key"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant", None)), fields=("key",), name="one_server_alert_per_key"
            ),
        ),
    ]
