import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chatsite.tenants.models.accounts
import chatsite.tenants.models.storefront


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("topic", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("token", models.CharField(max_length=16)),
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
                ("is_guest", models.BooleanField(default=False, editable=False, verbose_name="guest")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.TextField()),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, help_text="For one under way, when it is given to another worker."
                    ),
                ),
            ],
        ),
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
                        validators=[chatsite.tenants.models.accounts.validate_rate],
                    ),
                ),
                (
                    "token_limit",
                    models.CharField(
                        blank=True,
                        help_text="Model tokens per customer, like 200000/d. Empty for the server's default.",
                        max_length=30,
                        validators=[chatsite.tenants.models.accounts.validate_rate],
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Older ones are deleted for good, with what the logs hold of them. Empty to keep them all.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30000),
                        ],
                        verbose_name="days to keep conversations",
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
            name="Storefront",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "allowed_origins",
                    models.TextField(
                        blank=True,
                        help_text="One to a line, like https://www.example.com.",
                        max_length=3000,
                        validators=[chatsite.tenants.models.storefront.validate_origins],
                        verbose_name="sites that may show it",
                    ),
                ),
                (
                    "colour",
                    models.CharField(
                        default="#2454d6",
                        max_length=7,
                        validators=[
                            django.core.validators.RegexValidator("^#[0-9a-fA-F]{6}\\Z", "Write it like #2454d6.")
                        ],
                    ),
                ),
                ("greeting", models.CharField(blank=True, max_length=200)),
                (
                    "suggestions",
                    models.TextField(
                        blank=True, help_text="One to a line.", max_length=1000, verbose_name="suggested questions"
                    ),
                ),
                (
                    "wording",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Replaces any of the chat\'s own texts, like {"launcher": "Ask us"}.',
                        validators=[chatsite.tenants.models.storefront.validate_wording],
                    ),
                ),
                (
                    "allows_guests",
                    models.BooleanField(
                        default=False,
                        help_text="They get the help centre, and their orders after entering a code that is e-mailed to them.",
                        verbose_name="allow guests",
                    ),
                ),
                (
                    "guest_limit",
                    models.CharField(
                        default="30/h",
                        max_length=30,
                        validators=[chatsite.tenants.models.accounts.validate_rate],
                        verbose_name="messages from one guest",
                    ),
                ),
                (
                    "all_guests_limit",
                    models.CharField(
                        default="2000/d",
                        max_length=30,
                        validators=[chatsite.tenants.models.accounts.validate_rate],
                        verbose_name="messages from all guests",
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
                "verbose_name": "widget",
            },
        ),
        migrations.CreateModel(
            name="OutgoingMail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.EmailField(max_length=254)),
                ("subject", models.TextField()),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "customer",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.customer"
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Read-only"), (2, "Support"), (3, "Owner")],
                        default=2,
                        help_text="Support answers customers and edits orders and articles. Owners also change the settings.",
                    ),
                ),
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
            options={
                "verbose_name": "team member",
            },
        ),
        migrations.CreateModel(
            name="EmailCode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.EmailField(max_length=254)),
                ("digest", models.CharField(max_length=64)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "guest",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tenants.customer"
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
        migrations.AddField(
            model_name="customer",
            name="tenant",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
            ),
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
        migrations.CreateModel(
            name="TokenIssuer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sealed_secret", models.TextField(editable=False)),
                (
                    "jwks_url",
                    models.CharField(
                        blank=True,
                        help_text="For tokens signed with a private key. While it is set, the shared secret is not accepted.",
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="JWKS URL",
                    ),
                ),
                ("sealed_earlier_secret", models.TextField(blank=True, editable=False)),
                (
                    "earlier_secret_ends_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="earlier secret accepted until"),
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
                "verbose_name": "customer sign-in",
                "verbose_name_plural": "customer sign-in",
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
            model_name="storefront",
            constraint=models.UniqueConstraint(fields=("tenant",), name="one_storefront"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "tenant"), name="one_membership_per_tenant"),
        ),
        migrations.AddIndex(
            model_name="emailcode",
            index=models.Index(fields=["tenant", "address"], name="codes_by_address"),
        ),
        migrations.AddIndex(
            model_name="customer",
            index=models.Index(fields=["tenant", "email"], name="customers_by_email"),
        ),
        migrations.AddIndex(
            model_name="customer",
            index=models.Index(fields=["tenant", "id"], name="customers_by_tenant"),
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
        migrations.AddConstraint(
            model_name="tokenissuer",
            constraint=models.UniqueConstraint(fields=("tenant",), name="one_token_issuer"),
        ),
    ]
