"""Bringing a stale form up to date.

What the person typed stays, and every field that they left alone takes its stored value. Saving the result therefore
undoes no change but one that they were told of.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from django import forms
from django.db.models import Model
from django.http import QueryDict
from django.utils.functional import cached_property
from django.utils.text import capfirst

from chatsite.tenants.admin.guard import wording
from chatsite.tenants.admin.guard.stamps import LABEL, Fingerprint, differing, fingerprint, value_digest

FormClass = type[forms.ModelForm[Any]]


def merge_fields(
    form_class: FormClass, data: QueryDict, row: Model, opened: Fingerprint, now: Fingerprint
) -> list[str]:
    """Update the untouched fields of `data` from the row, and describe what changed there.

    If `opened` is empty, every field counts as typed.
    """
    names = differing(opened, now) if opened else list(now)
    if not names:
        return []
    typed, stored = form_class(data), form_class(instance=row)
    changes = []
    for name in names:
        if name not in typed.fields or typed.fields[name].disabled:
            if opened:
                changes.append(wording.now_is(row, name))
            continue
        sent = _digest_of(typed[name])
        if sent == now[name]:
            continue  # The form has it already, as after saving it and going back.
        if sent == opened.get(name):
            changes.append(wording.now_is(row, name))
            _put(data, stored[name])
        else:
            changes.append(wording.clash(row, name))
    return changes


def passwords_to_retype(form: forms.BaseForm) -> Iterator[str]:
    for field in form:
        if isinstance(field.field.widget, forms.PasswordInput) and field.data:
            yield f"Enter the {field.label} again, since it is never sent back to a page."


@dataclass
class Inline:
    """The rows of one inline formset, as they are stored now."""

    formset_class: Any
    prefix: str
    rows: list[Model]

    @cached_property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {str(row.pk): fingerprint(row) | {LABEL: value_digest(str(row))} for row in self.rows}

    def changes(self, opened: dict[str, Fingerprint]) -> list[str]:
        now, earlier = self.fingerprints, self._earlier_keys(opened)
        changes = self._added_and_removed(opened, earlier)
        for row in self.rows:
            names = differing(opened[key], now[str(row.pk)]) if (key := earlier.get(str(row.pk))) else []
            changes += [wording.about(row, wording.now_is(row, name)) for name in names]
        return changes

    def merge(self, data: QueryDict, shown: dict[str, Fingerprint] | None) -> list[str]:
        """Rewrites the formset's part of `data` for today's rows, and says what changed. `shown` may be unknown."""
        opened = shown or {}
        form_class, pk_name = self.formset_class.form, self.formset_class.model._meta.pk.name
        entries = self._take_entries(data)
        sent = {entry[pk_name]: entry for entry in entries if entry.get(pk_name)}
        added = [entry for entry in entries if not entry.get(pk_name)]
        now, earlier = self.fingerprints, self._earlier_keys(opened)
        kept, changes = [], [] if shown is None else self._added_and_removed(opened, earlier)
        for row in self.rows:
            pk = str(row.pk)
            key = earlier.get(pk, pk)
            if entry := sent.pop(key, None) or sent.pop(pk, None):
                said = merge_fields(form_class, entry, row, opened.get(key, {}), now[pk])
                changes += [wording.about(row, each) for each in said]
            else:
                entry = QueryDict(mutable=True)
                for field in form_class(instance=row):
                    _put(entry, field)
            entry[pk_name] = pk
            kept.append(entry)
        for key, entry in sent.items():
            before = opened.get(key, {})
            was_edited = any(
                _digest_of(each) != before.get(each.name) for each in form_class(entry) if each.name in before
            )
            if was_edited and not entry.get("DELETE"):
                del entry[pk_name]
                added.append(entry)
                changes.append("A row that you edited was removed. The form below has it as a new one.")
        self._put_entries(data, kept, added)
        return changes

    def _added_and_removed(self, opened: dict[str, Fingerprint], earlier: dict[str, str]) -> list[str]:
        changes = [wording.about(row, "It was added.") for row in self.rows if str(row.pk) not in earlier]
        if removed := len(opened) - len(earlier):
            changes.append(f"{capfirst(self.formset_class.model._meta.verbose_name_plural)} removed: {removed}.")
        return changes

    def _earlier_keys(self, opened: dict[str, Fingerprint]) -> dict[str, str]:
        """Map each row's key to the one that it had when the page was opened.

        An import replaces rows with new ones, which are recognised by their content or else by their name.
        """
        now = self.fingerprints
        earlier = {pk: pk for pk in now if pk in opened}
        for likeness in (value_digest, itemgetter(LABEL)):
            gone, matched = defaultdict(list), set(earlier.values())
            for key, before in opened.items():
                if key not in matched:
                    gone[likeness(before)].append(key)
            for pk, fields in now.items():
                if pk not in earlier and (twins := gone[likeness(fields)]):
                    earlier[pk] = twins.pop(0)
        return earlier

    def _take_entries(self, data: QueryDict) -> list[Any]:
        """Moves each row's values out of `data`, into a dictionary without the prefix."""
        entries: dict[int, QueryDict] = {}
        for key in list(data):
            if found := re.fullmatch(rf"{re.escape(self.prefix)}-([0-9]{{1,6}})-(.+)", key):
                entries.setdefault(int(found[1]), QueryDict(mutable=True)).setlist(found[2], data.pop(key))
        return [entries[index] for index in sorted(entries)]

    def _put_entries(self, data: QueryDict, kept: list[Any], added: list[Any]) -> None:
        for index, entry in enumerate([*kept, *added]):
            for name, values in entry.lists():
                data.setlist(f"{self.prefix}-{index}-{name}", values)
        data[f"{self.prefix}-INITIAL_FORMS"] = str(len(kept))
        data[f"{self.prefix}-TOTAL_FORMS"] = str(len(kept) + len(added))


def _digest_of(typed: forms.BoundField) -> str:
    try:
        return value_digest(typed.field.to_python(typed.data))
    except forms.ValidationError:
        return "invalid"


def _put(data: QueryDict, stored: forms.BoundField) -> None:
    """Writes a stored value into `data` as a browser would send it."""
    widget, value = stored.field.widget, stored.value()
    if isinstance(widget, forms.MultiWidget):
        for index, part in enumerate(widget.decompress(value) or ()):
            data[f"{stored.name}_{index}"] = "" if part is None else str(part)
    elif isinstance(widget, forms.CheckboxInput):
        data.setlist(stored.name, ["on"] if value else [""])
    else:
        values = value if isinstance(value, list) else [value]
        data.setlist(stored.name, ["" if each is None else str(each) for each in values])
