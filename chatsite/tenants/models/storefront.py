"""How a shop's own site meets the chat: the widget, signed-in customers and guests."""

import re
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.db import models
from django.utils import timezone

from chatsite.lib.sealing import unseal
from chatsite.lib.text import entries
from chatsite.tenants.models.accounts import Customer, TenantOwned, validate_rate
from chatsite.tenants.models.secrets import SigningSecret

_ORIGIN = re.compile(r"(https?)://([\w-]+(?:\.[\w-]+)*)(?::(\d{1,5}))?/?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def as_origin(text: str) -> str:
    """Normalise an origin to the form that a browser sends. Raises `ValidationError` if it is not one."""
    if not (found := _ORIGIN.fullmatch(text.lower())) or max(map(len, found[2].split("."))) > 59:
        raise ValidationError(f"{text[:100]} is not an origin. Write one like https://www.example.com, with no path.")
    scheme, host, port = found.groups()
    try:
        host = host.encode("idna").decode()
    except UnicodeError:
        raise ValidationError(f"{text[:100]} is not a valid host name.") from None
    return f"{scheme}://{host}" + (f":{port}" if port and port != _DEFAULT_PORTS[scheme] else "")


def validate_origins(text: str) -> None:
    for entry in entries(text):
        as_origin(entry)


def validate_wording(wording: object) -> None:
    if not isinstance(wording, dict) or not all(isinstance(text, str) for text in wording.values()):
        raise ValidationError('Enter a JSON object of texts, like {"launcher": "Ask us"}.')


class Storefront(TenantOwned):
    topic = "settings"

    allowed_origins = models.TextField(
        "sites that may show it",
        blank=True,
        max_length=3000,
        validators=[validate_origins],
        help_text="One to a line, like https://www.example.com.",
    )
    colour = models.CharField(
        max_length=7, default="#2454d6", validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z", "Write it like #2454d6.")]
    )
    greeting = models.CharField(max_length=200, blank=True)
    suggestions = models.TextField("suggested questions", blank=True, max_length=1000, help_text="One to a line.")
    wording = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_wording],
        help_text='Replaces any of the chat\'s own texts, like {"launcher": "Ask us"}.',
    )
    allows_guests = models.BooleanField(
        "allow guests",
        default=False,
        help_text="They get the help centre, and their orders after entering a code that is e-mailed to them.",
    )
    guest_limit = models.CharField("messages from one guest", max_length=30, default="30/h", validators=[validate_rate])
    all_guests_limit = models.CharField(
        "messages from all guests", max_length=30, default="2000/d", validators=[validate_rate]
    )

    class Meta:
        verbose_name = "widget"
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_storefront"),)

    def __str__(self) -> str:
        return f"Widget of {self.tenant}"

    def clean(self) -> None:
        super().clean()
        self.wording = self.wording or {}

    @property
    def origins(self) -> list[str]:
        return [as_origin(entry) for entry in entries(self.allowed_origins)]

    @property
    def text_colour(self) -> str:
        """Black or white, whichever has the better contrast on the shop's colour."""
        shares = [value / 255 for value in bytes.fromhex(self.colour[1:])]
        red, green, blue = (share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares)
        return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#fff"


class TokenIssuer(SigningSecret, TenantOwned):
    topic = "settings"
    PREFIX = "jwtsec_"
    OVERLAP = timedelta(hours=24)

    jwks_url = models.CharField(
        "JWKS URL",
        max_length=500,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="For tokens signed with a private key. While it is set, the shared secret is not accepted.",
    )
    sealed_earlier_secret = models.TextField(blank=True, editable=False)
    earlier_secret_ends_at = models.DateTimeField("earlier secret accepted until", null=True, editable=False)

    class Meta:
        verbose_name = "customer sign-in"
        verbose_name_plural = "customer sign-in"
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_token_issuer"),)

    def __str__(self) -> str:
        return f"Sign-in of {self.tenant}"

    @property
    def accepted_secrets(self) -> list[str]:
        overlaps = self.earlier_secret_ends_at and self.earlier_secret_ends_at > timezone.now()
        return [self.secret, unseal(self.sealed_earlier_secret)] if overlaps else [self.secret]

    def rotate(self) -> None:
        earlier = self.sealed_secret
        self.replace_secret()
        self.sealed_earlier_secret, self.earlier_secret_ends_at = earlier, timezone.now() + self.OVERLAP
        self.save()

    def replace_secret(self) -> None:
        self.sealed_earlier_secret, self.earlier_secret_ends_at = "", None
        super().replace_secret()


class EmailCode(TenantOwned):
    """A code that was mailed to a guest. It is kept for a day, to count how many an address has been sent."""

    guest = models.ForeignKey(Customer, models.SET_NULL, null=True, related_name="+")
    entered_by = models.BigIntegerField(null=True, db_index=True, help_text="The id of that guest, once it is gone.")
    address = models.EmailField()
    digest = models.CharField(max_length=64)
    tries = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["tenant", "address"], name="codes_by_address"),)

    def __str__(self) -> str:
        return f"Code {self.pk}"
