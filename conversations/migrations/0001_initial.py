import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import conversations.models.dialogue
import conversations.models.handoffs


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("tenants", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.models.dialogue.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("protocol", models.CharField(max_length=20)),
                (
                    "thread_id",
                    models.CharField(blank=True, help_text="The protocol's own id for this session.", max_length=200),
                ),
                (
                    "delegate",
                    models.CharField(
                        blank=True, help_text="The start of the delegate key that began it.", max_length=20
                    ),
                ),
                (
                    "fingerprint",
                    models.CharField(
                        blank=True, help_text="Of the history that its client would resend.", max_length=32
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="started")),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="last message")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="agents.agentconfig",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.customer",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DailyFigures",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("agent", models.CharField(max_length=50)),
                ("model", models.CharField(max_length=200)),
                ("conversations", models.BigIntegerField(default=0)),
                ("turns", models.BigIntegerField(default=0)),
                ("handoffs", models.BigIntegerField(default=0)),
                ("rated_up", models.BigIntegerField(default=0)),
                ("rated_down", models.BigIntegerField(default=0)),
                ("model_calls", models.BigIntegerField(default=0)),
                ("unpriced_calls", models.BigIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("microdollars", models.BigIntegerField(default=0)),
                ("cache_hits", models.BigIntegerField(default=0)),
                ("first_tokens", models.BigIntegerField(default=0)),
                ("first_token_ms", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("refused_calls", models.BigIntegerField(default=0)),
                ("withheld", models.BigIntegerField(default=0)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EvalCase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "source",
                    models.TextField(
                        help_text="YAML. Check that no personal detail is left in it.", verbose_name="suite"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "customer",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.customer",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "saved case",
            },
        ),
        migrations.CreateModel(
            name="EvalRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("model", models.CharField(max_length=300)),
                ("summary", models.JSONField()),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "verbose_name": "eval result",
            },
        ),
        migrations.CreateModel(
            name="EvalAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.TextField()),
                (
                    "customer",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.customer"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="conversations.evalrun"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Handoff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("customer", "The customer asked"),
                            ("agent", "The assistant passed it on"),
                            ("stuck", "The assistant could not go on"),
                            ("budget", "The budget is used up"),
                            ("staff", "Staff stepped in"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "agent_is_quiet",
                    models.BooleanField(help_text="An agent that was only stuck may go on until someone claims it."),
                ),
                ("is_out_of_hours", models.BooleanField(default=False)),
                (
                    "contact_email",
                    models.EmailField(
                        blank=True, help_text="As the customer typed it, so not verified.", max_length=254
                    ),
                ),
                ("needs_reply", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "claimed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="handoffs",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "handoff",
                "verbose_name_plural": "inbox",
            },
        ),
        migrations.CreateModel(
            name="HandoffSettings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sealed_secret", models.TextField(editable=False)),
                (
                    "notify_emails",
                    models.TextField(
                        blank=True,
                        help_text="Empty for the team's owners and support staff.",
                        max_length=2000,
                        validators=[conversations.models.handoffs.validate_addresses],
                        verbose_name="addresses to notify",
                    ),
                ),
                (
                    "webhook_url",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="webhook URL",
                    ),
                ),
                (
                    "opening_hours",
                    models.TextField(
                        blank=True,
                        help_text="Lines like Mon-Fri 9:00-17:30 or Sat 10-14. Empty if someone is always there.",
                        max_length=1000,
                        validators=[conversations.models.handoffs.validate_hours],
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC", max_length=60, validators=[conversations.models.handoffs.validate_time_zone]
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "handoff settings",
                "verbose_name_plural": "handoff settings",
            },
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("agent", models.CharField(max_length=50)),
                ("model", models.CharField(max_length=200)),
                ("figure", models.CharField(max_length=20)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="conversations.conversation"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.models.dialogue.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("protocol", models.CharField(max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="running",
                        max_length=12,
                    ),
                ),
                ("finish_reason", models.CharField(blank=True, max_length=20)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("error_code", models.CharField(blank=True, max_length=30)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("lease_ends_at", models.DateTimeField(help_text="Renewed while a process works on the run.")),
                (
                    "checkpoint",
                    models.PositiveIntegerField(default=0, help_text="The last of its batches of writes to be saved."),
                ),
                ("reserved_tokens", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("trace_id", models.CharField(blank=True, max_length=32)),
                (
                    "events",
                    models.TextField(blank=True, help_text="For clients that come back. Whole once the run has ended."),
                ),
                (
                    "watched_at",
                    models.DateTimeField(help_text="When another process last asked after the run.", null=True),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(blank=True, max_length=32)),
                ("request_digest", models.CharField(blank=True, max_length=32)),
                ("task_id", models.UUIDField(help_text="Joins the runs of one A2A task.", null=True)),
                (
                    "protocol_data",
                    models.TextField(blank=True, help_text="What the protocol must repeat when the run is read again."),
                ),
                (
                    "rating",
                    models.CharField(blank=True, choices=[("up", "Helpful"), ("down", "Not helpful")], max_length=4),
                ),
                ("rating_comment", models.TextField(blank=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("user", "User"),
                            ("assistant", "Assistant"),
                            ("tool", "Tool"),
                            ("context", "Context"),
                            ("approval", "Approval"),
                            ("staff", "Staff"),
                            ("note", "Note"),
                            ("notice", "Notice"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("calls", models.TextField(blank=True)),
                ("replay", models.TextField(blank=True)),
                ("call_id", models.CharField(blank=True, max_length=9)),
                ("tool", models.CharField(blank=True, max_length=100)),
                ("author", models.CharField(blank=True, max_length=254)),
                (
                    "notice",
                    models.CharField(blank=True, help_text="Which one it is, for translating it.", max_length=10),
                ),
                (
                    "client_id",
                    models.CharField(
                        blank=True, help_text="Recognises a message that a client resends.", max_length=32
                    ),
                ),
                ("hearsay", models.BooleanField(default=False)),
                ("hidden_from_model", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="conversations.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("call_id", models.CharField(max_length=9)),
                ("tool", models.CharField(max_length=100)),
                ("arguments", models.TextField()),
                ("summary", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("completed", "Completed"),
                            ("refused", "Refused"),
                            ("declined", "Declined"),
                            ("expired", "Expired"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("receipt", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("decided_at", models.DateTimeField(null=True)),
                ("decided_by", models.CharField(blank=True, max_length=300)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="conversations.run"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["customer", "updated_at"], name="conversations_by_customer"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["tenant", "id"], name="conversations_by_tenant"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("fingerprint__gt", "")), fields=["fingerprint"], name="conversations_by_history"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("thread_id__gt", "")),
                fields=("customer", "agent", "protocol", "thread_id"),
                name="one_conversation_per_thread",
            ),
        ),
        migrations.AddConstraint(
            model_name="dailyfigures",
            constraint=models.UniqueConstraint(fields=("tenant", "day", "agent", "model"), name="one_row_a_day"),
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(condition=models.Q(("closed_at", None)), fields=["tenant", "id"], name="open_handoffs"),
        ),
        migrations.AddConstraint(
            model_name="handoff",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("conversation",), name="one_open_handoff"
            ),
        ),
        migrations.AddConstraint(
            model_name="handoffsettings",
            constraint=models.UniqueConstraint(fields=("tenant",), name="one_set_of_handoff_settings"),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(fields=["figure", "day", "tenant"], name="marks_by_figure"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("watched_at__isnull", False)), fields=["watched_at"], name="runs_watched"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("task_id__isnull", False)), fields=["task_id"], name="runs_by_task"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running")), fields=("conversation",), name="one_turn_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key__gt", "")), fields=("idempotency_key",), name="one_run_per_key"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "id"], name="messages_in_order"),
        ),
    ]
