"""Telling someone what has changed since they opened a page."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import Model
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator, capfirst

SHOWN_CHARACTERS = 300
SHOWN_CHANGES = 20

OUT_OF_DATE = "This page was too old to tell what has changed since."


def now_is(row: Model, name: str) -> str:
    """Return a sentence that gives a field's stored value, or only says that it changed if it cannot be shown."""
    field: Any = row._meta.get_field(name)
    if name == "password" or not field.editable or field.many_to_many:
        return f"The {field.verbose_name.removeprefix('sealed ')} has changed."
    value = getattr(row, f"get_{name}_display")() if field.choices else getattr(row, name)
    if isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
        return f"The list of {field.verbose_name} has changed."
    if isinstance(value, dict):
        value = ", ".join(f"{key}: {entry}" for key, entry in value.items())
    if isinstance(value, bool):
        return f"“{capfirst(field.verbose_name)}” is now {'ticked' if value else 'unticked'}."
    if isinstance(value, datetime):
        value = f"{value:%Y-%m-%d %H:%M} UTC"
    shown = "empty" if value in (None, "") else f"“{Truncator(str(value)).chars(SHOWN_CHARACTERS)}”"
    return f"{capfirst(field.verbose_name)} is now {shown}."


def clash(row: Model, name: str) -> str:
    """Return the sentences for a field that both this person and someone else have changed."""
    return f"{now_is(row, name)} The form below has your value, and saving it replaces that one."


def about(row: Model, sentence: str) -> str:
    """Put the row's kind and name before a sentence."""
    return f"{capfirst(row._meta.verbose_name)} “{row}”: {sentence}"


def is_plumbing(name: str) -> bool:
    """Whether a form's field is one of the admin's own, which nobody typed."""
    return name.startswith(("_", "initial-", "csrf")) or name.endswith(("_FORMS", "-id")) or "__prefix__" in name


def listed(opening: str, changes: Iterable[str], ending: str) -> SafeString:
    """Return the changes as an HTML list between two sentences."""
    items = list(changes)
    if len(items) > SHOWN_CHANGES:
        items[SHOWN_CHANGES:] = [f"There are {len(items) - SHOWN_CHANGES} more changes."]
    lines = format_html_join("", "<li>{}</li>", ((item,) for item in items))
    return format_html('<div class="changes"><p>{}</p><ul>{}</ul><p>{}</p></div>', opening, lines, ending)
