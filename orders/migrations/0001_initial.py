import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import chatsite.tenants.addresses
import orders.models.orders


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.CharField(max_length=64, validators=[orders.models.orders.validate_number])),
                ("lookup_key", models.CharField(editable=False, max_length=128)),
                ("digits", models.CharField(editable=False, max_length=64)),
                (
                    "is_copy",
                    models.BooleanField(
                        default=False,
                        help_text="The shop's own system has the original, so a change becomes a request.",
                        verbose_name="a copy",
                    ),
                ),
                (
                    "email",
                    models.EmailField(
                        blank=True,
                        help_text="With no customer, the order belongs to whoever has verified this.",
                        max_length=254,
                        verbose_name="e-mail address",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("awaiting_payment", "Awaiting Payment"),
                            ("processing", "Processing"),
                            ("partially_shipped", "Partially Shipped"),
                            ("shipped", "Shipped"),
                            ("delivered", "Delivered"),
                            ("cancelled", "Cancelled"),
                            ("returned", "Returned"),
                            ("refunded", "Refunded"),
                        ],
                        default="processing",
                        max_length=20,
                    ),
                ),
                ("placed_at", models.DateField(blank=True, null=True, verbose_name="placed")),
                ("shipped_at", models.DateField(blank=True, null=True, verbose_name="shipped")),
                ("estimated_delivery", models.DateField(blank=True, null=True)),
                ("delivered_at", models.DateField(blank=True, null=True, verbose_name="delivered")),
                ("carrier", models.CharField(blank=True, max_length=100)),
                ("tracking_number", models.CharField(blank=True, max_length=100)),
                ("total", models.DecimalField(blank=True, decimal_places=3, max_digits=14, null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("shipping_address", models.TextField(blank=True, help_text="Never shown to the model.")),
                (
                    "delivery_note",
                    models.TextField(blank=True, help_text="Typed by the customer, so never shown to the model."),
                ),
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
        ),
        migrations.CreateModel(
            name="OrderItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("sku", models.CharField(blank=True, max_length=100, verbose_name="SKU")),
                ("quantity", models.PositiveIntegerField(default=1)),
                (
                    "price",
                    models.DecimalField(
                        blank=True, decimal_places=3, max_digits=14, null=True, verbose_name="unit price"
                    ),
                ),
                ("final_sale", models.BooleanField(default=False)),
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="orders.order"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OrderRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("order_number", models.CharField(max_length=64)),
                ("conversation_id", models.UUIDField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("cancel", "Cancel"), ("address", "Change the address"), ("return", "Return")],
                        max_length=10,
                    ),
                ),
                ("details", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("unknown", "Outcome unknown"),
                            ("done", "Done"),
                            ("rejected", "Rejected"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="asked")),
                ("closed_at", models.DateTimeField(null=True, verbose_name="closed")),
                ("closed_by", models.CharField(blank=True, max_length=150)),
                (
                    "customer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.customer"
                    ),
                ),
                (
                    "order",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="orders.order"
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
                "verbose_name": "request",
            },
        ),
        migrations.CreateModel(
            name="ShopRules",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "cancel_until",
                    models.CharField(
                        choices=[("shipped", "Until it ships"), ("paid", "Until it is paid"), ("never", "Never")],
                        default="shipped",
                        max_length=10,
                        verbose_name="an order can be cancelled",
                    ),
                ),
                (
                    "change_address_until",
                    models.CharField(
                        choices=[("shipped", "Until it ships"), ("paid", "Until it is paid"), ("never", "Never")],
                        default="shipped",
                        max_length=10,
                        verbose_name="its address can be changed",
                    ),
                ),
                (
                    "return_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="From delivery. 0 for no returns.",
                        validators=[django.core.validators.MaxValueValidator(3650)],
                        verbose_name="days to start a return",
                    ),
                ),
                (
                    "return_days_from",
                    models.CharField(
                        choices=[
                            ("estimated_delivery", "The estimated delivery date"),
                            ("shipped_at", "The shipping date"),
                            ("placed_at", "The order date"),
                        ],
                        default="shipped_at",
                        help_text="If the order lacks that date too, the next one in this list.",
                        max_length=20,
                        verbose_name="if delivery is unknown, count from",
                    ),
                ),
                (
                    "final_sale_skus",
                    models.TextField(
                        blank=True,
                        help_text="One to a line; * stands for anything, as in SALE-*. These cannot be returned, nor can items marked as final sale on an order.",
                        verbose_name="final-sale SKUs",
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
                "verbose_name": "shop rules",
                "verbose_name_plural": "shop rules",
            },
        ),
        migrations.CreateModel(
            name="Connector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sealed_secret", models.TextField(editable=False)),
                (
                    "url",
                    models.CharField(
                        max_length=500,
                        validators=[
                            django.core.validators.URLValidator(["http", "https"]),
                            chatsite.tenants.addresses.validate_reachable,
                        ],
                        verbose_name="URL",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="While it is, imported orders are not read.", verbose_name="in use"
                    ),
                ),
                (
                    "timeout_seconds",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30),
                        ],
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
                "verbose_name": "shop connector",
                "constraints": [models.UniqueConstraint(fields=("tenant",), name="one_connector")],
            },
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["tenant", "digits"], name="orders_by_digits"),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["tenant", "email"], name="orders_by_email"),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(fields=["tenant", "id"], name="orders_by_tenant"),
        ),
        migrations.AddConstraint(
            model_name="order",
            constraint=models.UniqueConstraint(fields=("tenant", "lookup_key"), name="one_order_per_number"),
        ),
        migrations.AddIndex(
            model_name="orderrequest",
            index=models.Index(fields=["tenant", "status"], name="requests_by_status"),
        ),
        migrations.AddConstraint(
            model_name="shoprules",
            constraint=models.UniqueConstraint(fields=("tenant",), name="one_set_of_rules"),
        ),
    ]
