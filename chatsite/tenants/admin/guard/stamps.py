"""The hidden field by which a form says what its page showed.

It holds a digest of each stored value, so a change is noticed however it was made, raw SQL included.
"""

import json
import secrets
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any, Self

from django.core import signing
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from chatsite.tenants.admin.guard import submissions

FIELD = "_stamp"
LABEL = "__str__"
WHOLE = "__all__"

_CSRF_INPUT = b'<input type="hidden" name="csrfmiddlewaretoken"'

Fingerprint = dict[str, str]
"""A digest for each of a row's fields."""


@dataclass
class Stamp:
    """The digests of what a page showed, and a nonce that tells its form from any other."""

    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    rows: dict[str, Fingerprint] = field(default_factory=dict)
    """By primary key."""
    inlines: dict[str, dict[str, dict[str, Fingerprint]]] = field(default_factory=dict)
    """By the parent's primary key, the formset's prefix and the row's own key. A list page has none."""
    newest: str = ""
    """On a list page, the highest primary key that there was."""

    @classmethod
    def sent_with(cls, request: HttpRequest) -> Self | None:
        """Return the stamp in the submitted form, or `None` if it has no valid one."""
        try:
            return cls(**signing.loads(request.POST.get(FIELD, "").strip(), salt=_salt(request)))
        except signing.BadSignature:
            return None

    def add_to_forms(self, request: HttpRequest, response: HttpResponse) -> None:
        """Insert the stamp beside each CSRF field, so that it reaches every form without a change to templates."""
        value = signing.dumps(asdict(self), salt=_salt(request), compress=True)
        own_input = format_html('<input type="hidden" name="{}" value="{}">', FIELD, value).encode()
        response.content = response.content.replace(_CSRF_INPUT, own_input + _CSRF_INPUT)


def _salt(request: HttpRequest) -> str:
    return f"chatsite.stamp {request.user.pk} {request.path}"


def fingerprint(row: Model, unwatched: Collection[str] = ()) -> Fingerprint:
    skipped = {*unwatched, *row.get_deferred_fields()}
    fields = [each for each in row._meta.concrete_fields if not each.primary_key and not getattr(each, "auto_now", 0)]
    return {
        each.name: value_digest(each.value_from_object(row))
        for each in [*fields, *row._meta.many_to_many]
        if each.name not in skipped
    }


def differing(opened: Fingerprint, now: Fingerprint) -> list[str]:
    """Return the names of the fields that have changed since the page was opened."""
    return [name for name in now if name != LABEL and name in opened and opened[name] != now[name]]


def value_digest(value: Any) -> str:
    """A short digest that is the same for a stored value and for that value sent back untouched by a form."""
    return submissions.digest(_plain(value))[:12]


def _plain(value: Any) -> str:
    if isinstance(value, list | QuerySet):
        return "\n".join(sorted(map(_plain, value)))
    if isinstance(value, dict):
        return json.dumps(value, sort_keys=True, default=str) if value else ""
    if isinstance(value, Model):
        return str(value.pk)
    if isinstance(value, Decimal):
        return str(value.normalize())
    if isinstance(value, memoryview):
        return str(bytes(value))
    return "" if value is None else str(value).replace("\r\n", "\n").strip()
