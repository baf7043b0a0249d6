"""Field types that several tables share, with the limits of `orders.data`."""

from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import models

from orders.data import checks


def validate_amount(amount: Decimal) -> None:
    if abs(amount) > checks.LARGEST_AMOUNT:
        raise ValidationError(f"An amount may be at most {checks.LARGEST_AMOUNT}.")


def validate_date(day: date) -> None:
    if not checks.is_plausible_date(day):
        raise ValidationError(f"Give a date from {checks.FIRST_YEAR} to {checks.LAST_YEAR}, or leave it empty.")


def validate_link(link: str) -> None:
    if not checks.is_link(link):
        raise ValidationError("Give a web address that begins with https:// or http://, with no spaces.")


def validate_options(options: Any) -> None:
    try:
        checks.check_options(msgspec.convert(options, dict[str, str]))
    except ValueError as error:
        raise ValidationError(str(error)) from None


def amount_field(label: str | None = None, **options: Any) -> "models.DecimalField[Decimal | None, Decimal | None]":
    # One digit more than is accepted, since SQLite may hold an amount that was rounded up to it.
    return models.DecimalField(
        label, max_digits=15, decimal_places=3, null=True, blank=True, validators=[validate_amount], **options
    )


def date_field(label: str | None = None) -> "models.DateField[date | None, date | None]":
    return models.DateField(label, null=True, blank=True, validators=[validate_date])


def link_field(label: str) -> "models.CharField[str, str]":
    return models.CharField(label, max_length=checks.MAX_LINK_CHARACTERS, blank=True, validators=[validate_link])


class OptionsField(models.Field[dict[str, str], dict[str, str]]):
    """An item's options, as a dict. It is stored as text, since PostgreSQL's JSON type would reorder them."""

    default_validators = [validate_options]  # noqa: RUF012

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> dict[str, str] | None:
        return None if value is None else self.to_python(value)

    def to_python(self, value: Any) -> dict[str, str]:
        try:
            return msgspec.json.decode(value, type=dict[str, str]) if value and isinstance(value, str) else value or {}
        except msgspec.DecodeError as error:
            raise ValidationError(str(error)) from None

    def get_prep_value(self, value: Any) -> str:
        options = self.to_python(value)
        return msgspec.json.encode(options).decode() if options else ""

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))
