import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import chatsite.tenants.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tenant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        help_text="The name in URLs.",
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9][a-z0-9_-]*\\Z", "Use lower-case letters, digits, hyphens and underscores."
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(help_text="The shop's name, as customers see it.", max_length=100)),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="An inactive tenant's credentials are refused.", verbose_name="active"
                    ),
                ),
                (
                    "is_demo",
                    models.BooleanField(
                        default=False, help_text="Show timing and token figures in the chat.", verbose_name="demo"
                    ),
                ),
                (
                    "host_name",
                    models.CharField(
                        blank=True,
                        help_text="A host name of this shop's own, at whose root its agent card is served.",
                        max_length=253,
                    ),
                ),
                (
                    "rate_limit",
                    models.CharField(
                        blank=True,
                        help_text="Requests per customer, like 20/m. Empty for the server's default.",
                        max_length=30,
                        validators=[chatsite.tenants.models.validate_rate],
                    ),
                ),
                (
                    "token_limit",
                    models.CharField(
                        blank=True,
                        help_text="Model tokens per customer, like 200000/d. Empty for the server's default.",
                        max_length=30,
                        validators=[chatsite.tenants.models.validate_rate],
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("is_sandbox", models.BooleanField(default=False, editable=False)),
                (
                    "sandbox_of",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "ordering": ("slug",),
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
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
            name="Customer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "external_id",
                    models.CharField(
                        help_text="The shop's own id for this customer.", max_length=200, verbose_name="customer id"
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="verified e-mail address")),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="An inactive customer cannot chat.", verbose_name="active"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("customer", "Customer: acts as one customer"),
                            ("delegate", "Delegate: chats for one customer, cannot approve"),
                            ("service", "Service: manages the tenant, chats for any customer"),
                        ],
                        default="customer",
                        max_length=10,
                    ),
                ),
                ("label", models.CharField(blank=True, help_text="What the key is for.", max_length=100)),
                ("hint", models.CharField(editable=False, max_length=12, verbose_name="begins with")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "customer",
                    models.ForeignKey(
                        blank=True,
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
                "verbose_name": "API key",
            },
        ),
        migrations.AddConstraint(
            model_name="tenant",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("host_name"),
                condition=models.Q(("host_name", ""), _negated=True),
                name="one_tenant_per_host",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "tenant"), name="one_membership_per_tenant"),
        ),
        migrations.AddConstraint(
            model_name="customer",
            constraint=models.UniqueConstraint(fields=("tenant", "external_id"), name="one_customer_per_id"),
        ),
        migrations.AddIndex(
            model_name="apikey",
            index=models.Index(fields=["tenant", "id"], name="keys_by_tenant"),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("customer", None), ("kind", "service")),
                    models.Q(models.Q(("kind", "service"), _negated=True), ("customer__isnull", False)),
                    _connector="OR",
                ),
                name="key_has_customer_unless_service",
                violation_error_message="A service key has no customer, and every other key needs one.",
            ),
        ),
    ]
