"""Form fields in which a person types what is stored as JSON: an address, options and the lines of a parcel."""

import json
import re
from decimal import Decimal
from typing import Any

import msgspec
from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from orders.data import MAX_ITEMS, AddressData, Units, countries
from orders.store import money

LONGEST_LINE = 2000

_ADDRESS_LABELS = {
    "name": "Recipient",
    "line1": "Street and number",
    "line2": "Second line",
    "city": "City",
    "region": "State or region",
    "postcode": "Postcode",
    "country": "Country, such as US",
}
_LINE = re.compile(
    r"(?:(?P<quantity>[0-9]{1,9}) ?[x×*] )?(?P<name>.*?) ?"
    r"(?:\[(?P<sku>[^\[\]]+)\])?(?: \((?P<options>[^():]+:[^()]+)\))?",
    re.IGNORECASE,
)
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_OPTION = re.compile(rf"({_QUOTED}|[^:]+?) ?: ?({_QUOTED}|.+)")


class AddressWidget(forms.MultiWidget):
    def __init__(self) -> None:
        super().__init__([UnfoldAdminTextInputWidget() for _ in _ADDRESS_LABELS])

    def decompress(self, value: dict[str, str] | None) -> list[str | None]:
        return [(value or {}).get(name) for name in _ADDRESS_LABELS]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        parts = value if isinstance(value, list) else self.decompress(value)
        inputs = (
            (label, widget.render(f"{name}_{index}", parts[index], renderer=renderer))
            for index, (label, widget) in enumerate(zip(_ADDRESS_LABELS.values(), self.widgets, strict=True))
        )
        return format_html('<div class="address">{}</div>', format_html_join("", "<label>{}{}</label>", inputs))


class AddressField(forms.Field):
    """One field with several inputs, so that a stale form never mixes the parts of two addresses."""

    widget = AddressWidget
    stored: dict[str, str] | None = None

    def to_python(self, value: Any) -> dict[str, str] | None:
        typed = zip(_ADDRESS_LABELS, value or (), strict=False)
        parts = {name: text.strip() for name, text in typed if text and text.strip()}
        if (country := parts.get("country")) and parts != self.stored:
            parts["country"] = countries.code_of(country) or country
        try:
            return AddressData(**parts).parts or None
        except ValueError as error:
            raise _invalid(error) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(initial or None, data)


class LinesField(forms.Field):
    """A value that is typed with one entry on each line."""

    stored: Any = None
    """The row's own value. It is kept while its text is untouched, since not every value reads back exactly."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=UnfoldAdminTextareaWidget({"rows": 2}), **options)

    @classmethod
    def as_text(cls, value: Any) -> str:
        raise NotImplementedError

    def parse(self, lines: list[str]) -> Any:
        raise NotImplementedError

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else self.as_text(value) if value else ""

    def to_python(self, value: Any) -> Any:
        lines = _lines(value or "")
        if self.stored and lines == _lines(self.as_text(self.stored)):
            return self.stored
        if len(lines) > MAX_ITEMS or any(len(line) > LONGEST_LINE for line in lines):
            raise forms.ValidationError(f"Give at most {MAX_ITEMS} lines, of at most {LONGEST_LINE} characters each.")
        try:
            return self.parse(lines)
        except ValueError as error:
            raise _invalid(error) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _lines(data or "") != _lines(self.prepare_value(initial))


class OptionsField(LinesField):
    """An item's or a variant's options, such as "size: M"."""

    def __init__(self) -> None:
        super().__init__(help_text="One on each line, such as size: M.")

    @classmethod
    def as_text(cls, value: dict[str, str]) -> str:
        return "\n".join(map(_option_as_text, value.items()))

    def parse(self, lines: list[str]) -> dict[str, str]:
        return _options(lines)


class UnitsField(LinesField):
    """Some of an order's items, such as "2 × Mug [MUG-1]"."""

    @classmethod
    def as_text(cls, value: list[dict[str, Any]]) -> str:
        return "\n".join(f"{units.quantity} × {reference(units)}" for units in msgspec.convert(value, list[Units]))

    def parse(self, lines: list[str]) -> list[dict[str, Any]]:
        parsed = []
        for line in lines:
            found = _LINE.fullmatch(line)
            assert found  # Every part of the pattern is optional.  # noqa: S101
            options = _options(found["options"].split(";")) if found["options"] else None
            units = Units(found["sku"] or "", int(found["quantity"] or 1), found["name"], options)
            parsed.append(msgspec.to_builtins(units))
        msgspec.convert(parsed, list[Units])  # It checks the quantities.
        return parsed


class _Untouched(forms.Field):
    """Stands in for a text field that was not edited, since browsers and forms alter line breaks and spaces."""

    def __init__(self, field: forms.CharField, stored: str) -> None:
        super().__init__(required=field.required, widget=field.widget, label=field.label, help_text=field.help_text)
        self._stored = stored

    def clean(self, value: Any) -> str:
        return self._stored

    def has_changed(self, initial: Any, data: Any) -> bool:
        return False


class PartForm(forms.ModelForm[Any]):
    """The base of the forms for imported rows. What is not edited is saved exactly as it was."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if isinstance(field, LinesField | AddressField):
                field.stored = self.initial.get(name)
            elif isinstance(amount := self.initial.get(name), Decimal):
                vars(self)["initial"][name] = money(amount)  # In many countries, 64.000 reads as thousands.
            elif isinstance(field, forms.CharField) and self._is_untouched(name, field):
                self.fields[name] = _Untouched(field, self.initial[name])

    def _is_untouched(self, name: str, field: forms.CharField) -> bool:
        stored, sent = self.initial.get(name), self.data.get(self.add_prefix(name))
        if not (self.instance.pk and stored and isinstance(stored, str) and isinstance(sent, str)):
            return False
        line_break = "\n" if isinstance(field.widget, forms.Textarea) else ""
        return line_break.join(sent.strip().splitlines()) == line_break.join(stored.strip().splitlines())


def reference(units: Units) -> str:
    """The text that names an item in a `UnitsField`."""
    options = "; ".join(map(_option_as_text, (units.options or {}).items()))
    return " ".join(f"{units.name} {units.sku and f'[{units.sku}]'} {options and f'({options})'}".split())


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _option_as_text(option: tuple[str, str]) -> str:
    """A name or a value is in JSON's quotes if it would not read back otherwise, as with a line break."""
    name, text = option
    name = name if _is_plain(name) and ":" not in name else _quoted(name)
    return f"{name}: {text if _is_plain(text) else _quoted(text)}"


def _is_plain(text: str) -> bool:
    return _lines(text) == [text] and not text.startswith('"')


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable()).replace("  ", " \\u0020")


def _options(entries: list[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for entry in entries:
        if not (found := _OPTION.fullmatch(entry.strip())):
            raise ValueError(f"“{entry}” needs a name, a colon and a value, such as size: M")
        name, text = (json.loads(part) if re.fullmatch(_QUOTED, part) else part for part in found.groups())
        if name in options:
            raise ValueError(f"“{name}” is given twice")
        options[name] = text
    return options


def _invalid(error: ValueError) -> forms.ValidationError:
    text = str(error).replace("`", "")
    return forms.ValidationError(f"{text[:1].upper()}{text[1:]}.")
