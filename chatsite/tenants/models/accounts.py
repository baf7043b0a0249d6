"""The tables for tenants, their staff, customers and API keys, and the base of every tenant-owned model."""

import hashlib
import secrets
from datetime import date
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.lib.rates import Rate
from chatsite.tenants.models.changes import Announcing, AnnouncingManager
from chatsite.tenants.scope import check_write

DEMO_SLUG = "demo"

validate_slug = RegexValidator(r"^[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits, hyphens and underscores.")


def validate_rate(text: str) -> None:
    try:
        Rate.parse(text)
    except ValueError as error:
        raise ValidationError(str(error)) from None


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError("This is not a time zone. Write one like Europe/Berlin.")


class Tenant(Announcing):
    topic = "credentials"

    slug = models.CharField(max_length=50, unique=True, validators=[validate_slug], help_text="The name in URLs.")
    name = models.CharField(max_length=100, help_text="The shop's name, as customers see it.")
    time_zone = models.CharField(
        max_length=60,
        default="UTC",
        validators=[validate_time_zone],
        help_text="The shop's days, such as the last one for a return, end at midnight here.",
    )
    is_active = models.BooleanField("active", default=True, help_text="An inactive tenant's credentials are refused.")
    is_demo = models.BooleanField("demo", default=False, help_text="Show timing and token figures in the chat.")
    host_name = models.CharField(
        max_length=253, blank=True, help_text="A host name of this shop's own, at whose root its agent card is served."
    )
    rate_limit = models.CharField(
        max_length=30,
        blank=True,
        validators=[validate_rate],
        help_text="Requests per customer, like 20/m. Empty for the server's default.",
    )
    token_limit = models.CharField(
        max_length=30,
        blank=True,
        validators=[validate_rate],
        help_text="Model tokens per customer, like 200000/d. Empty for the server's default.",
    )
    retention_days = models.PositiveSmallIntegerField(
        "days to keep conversations",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(30_000)],
        help_text="Older ones are deleted for good, with what the logs hold of them. Empty to keep them all.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    is_sandbox = models.BooleanField(default=False, editable=False)
    sandbox_of = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="+")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(AnnouncingManager, tenant="pk")

    class Meta:
        ordering = ("slug",)
        constraints = (
            models.UniqueConstraint(Lower("host_name"), condition=~models.Q(host_name=""), name="one_tenant_per_host"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def is_the_demo(self) -> bool:
        """Whether this is the sample shop that the `demo` command makes."""
        return self.is_demo and self.slug == DEMO_SLUG

    @property
    def today(self) -> date:
        return timezone.localdate(timezone=ZoneInfo(self.time_zone))

    @property
    def request_rate(self) -> Rate:
        return Rate.parse(self.rate_limit) if self.rate_limit else settings.CHAT_RATE_LIMIT

    @property
    def token_rate(self) -> Rate:
        return Rate.parse(self.token_limit) if self.token_limit else settings.CHAT_TOKEN_LIMIT


class TenantOwned(Announcing):
    """A row that can be read and written only inside its tenant's scope."""

    # Each model indexes the tenant together with what it is searched by.
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(AnnouncingManager, tenant="tenant")

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        check_write(self.tenant_id)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        """Refuse a relation to another tenant's row, which someone who works for two tenants could pick in a form."""
        for field in self._meta.concrete_fields:
            try:
                related = getattr(self, field.name) if field.is_relation else None
            except ObjectDoesNotExist:
                continue  # The field's own check says so.
            if isinstance(related, TenantOwned) and self.tenant_id and related.tenant_id != self.tenant_id:
                raise ValidationError(f"The {field.verbose_name} “{related}” belongs to another tenant.")


class Role(models.IntegerChoices):
    READ_ONLY = 1, "Read-only"
    SUPPORT = 2, "Support"
    OWNER = 3, "Owner"


class Membership(TenantOwned):
    """Lets a staff user into one tenant's part of the admin."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(
        choices=Role,
        default=Role.SUPPORT,
        help_text="Support answers customers and edits orders and articles. Owners also change the settings.",
    )

    class Meta:
        verbose_name = "team member"
        constraints = (models.UniqueConstraint(fields=["user", "tenant"], name="one_membership_per_tenant"),)

    def __str__(self) -> str:
        return f"{self.user} at {self.tenant}"


class Customer(TenantOwned):
    topic = "credentials"

    external_id = models.CharField("customer id", max_length=200, help_text="The shop's own id for this customer.")
    email = models.EmailField("verified e-mail address", blank=True)
    is_active = models.BooleanField("active", default=True, help_text="An inactive customer cannot chat.")
    is_guest = models.BooleanField("guest", default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "external_id"], name="one_customer_per_id"),)
        indexes = (
            models.Index(fields=["tenant", "email"], name="customers_by_email"),
            models.Index(fields=["tenant", "id"], name="customers_by_tenant"),
        )

    def __str__(self) -> str:
        return self.external_id

    @property
    def label(self) -> str:
        return (self.email or f"Guest {self.external_id[-4:]}") if self.is_guest else self.external_id

    @property
    def is_anonymous(self) -> bool:
        return self.is_guest and not self.email


class ApiKey(TenantOwned):
    class Kind(models.TextChoices):
        CUSTOMER = "customer", "Customer: acts as one customer"
        DELEGATE = "delegate", "Delegate: chats for one customer, cannot approve"
        SERVICE = "service", "Service: manages the tenant, chats for any customer"

    topic = "credentials"
    PREFIX = "cs_"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.CUSTOMER)
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True, related_name="+")
    label = models.CharField(max_length=100, blank=True, help_text="What the key is for.")
    hint = models.CharField("begins with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"
        indexes = (models.Index(fields=["tenant", "id"], name="keys_by_tenant"),)
        constraints = (
            models.CheckConstraint(
                condition=models.Q(kind="service", customer=None)
                | (~models.Q(kind="service") & models.Q(customer__isnull=False)),
                name="key_has_customer_unless_service",
                violation_error_message="A service key has no customer, and every other key needs one.",
            ),
        )

    def __str__(self) -> str:
        return f"{self.hint}…"

    @staticmethod
    def digest_of(secret: str) -> str:
        # A slow hash would add nothing to 256 random bits.
        return hashlib.sha256(secret.encode()).hexdigest()

    def generate_secret(self, unguessable: str = "") -> str:
        """Give the key a new secret, by default a random one, and return it. Only its hash is kept."""
        secret = self.PREFIX + (unguessable or secrets.token_urlsafe(32))
        self.hint, self.digest = secret[:9], self.digest_of(secret)
        return secret
