"""What code says to a customer, in the customer's language. It is read from `chat_strings/LANGUAGE.toml` in every app.

A text at the top of a file is also sent to the chat page. One in a table is named `table.name` and stays on the server.
"""

import functools
import re
import tomllib
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from babel import Locale, UnknownLocaleError, dates, lists, numbers
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

ENGLISH = "en"
PLACEHOLDER = re.compile(r"{(\w+)}")

# English is read in many countries, and by the model, so it has forms that mean the same in all of them.
_ENGLISH_DAY, _ENGLISH_AMOUNT = "d MMMM y", "0.00 ¤¤"


@functools.cache
def catalogues() -> dict[str, dict[str, str]]:
    """Return the texts by language and then by name, merged from every installed app.

    Raises `ImproperlyConfigured` for a broken file, which a system check reports before any customer meets it.
    """
    folders = [Path(app.path, "chat_strings") for app in apps.get_app_configs()]
    files = {file: _read(file) for folder in folders for file in sorted(folder.glob("*.toml"))}
    found: dict[str, dict[str, str]] = {}
    for file, texts in files.items():
        found.setdefault(file.stem.lower().replace("_", "-"), {}).update(texts)
    # The app that first gave a text knows its placeholders. A later one may have left some out.
    originals = ChainMap(*(texts for file, texts in files.items() if file.stem == ENGLISH))
    for file, texts in files.items():
        _check_placeholders(file, texts, originals)
    for language, texts in found.items():
        # A region's file, such as de-ch.toml, need hold only what differs. English fills every gap anyway.
        if (base := language.partition("-")[0]) != ENGLISH:
            found[language] = found.get(base, {}) | texts
    return found


def _read(file: Path) -> dict[str, str]:
    try:
        texts = dict(_flattened(tomllib.loads(file.read_text(encoding="utf-8-sig"))))
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"{file} cannot be read: {error}") from error
    for name, text in texts.items():
        if not isinstance(text, str):
            raise ImproperlyConfigured(f"In {file}, {name} must be one text in quotation marks.")
    # A shop may blank a label to hide it, but a blank confirmation is only one that has not been translated yet.
    return {name: text for name, text in texts.items() if text.strip() or "." not in name}


def _check_placeholders(file: Path, texts: Mapping[str, str], english: Mapping[str, str]) -> None:
    """A misspelt placeholder would have a customer confirm a sentence that lacks its order or its amount."""
    for name, text in texts.items():
        table = name.rpartition(".")[0]
        original = english.get(name) or english.get(f"{table}.other") or english.get(f"{name}.other")
        if (
            table
            and original
            and (unknown := set(PLACEHOLDER.findall(text)) - {*PLACEHOLDER.findall(original), "count"})
        ):
            raise ImproperlyConfigured(f"In {file}, {name} has {{{min(unknown)}}}, but the English is: {original}")


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _flattened(entry, f"{prefix}{name}.")
        else:
            yield prefix + name, entry


class Text:
    """A named text with the values for its placeholders. It is put into words once the language is known.

    A value may be a string, a number, a date, an `Amount`, a `Joined` or another `Text`. A text that depends on the
    value `count` is a table of plural forms, such as `{ one = "…", other = "…" }`. `str` gives English.
    """

    __slots__ = ("name", "values")

    def __init__(self, name: str, /, **values: object) -> None:
        self.name, self.values = name, values

    def __str__(self) -> str:
        return self.in_language(ENGLISH)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and (self.name, self.values) == (other.name, other.values)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Text({self.name!r}, **{self.values!r})"

    def in_language(self, language: str) -> str:
        """A text that the language lacks is given in English."""
        template = self._template(language)
        if template is None:
            if language == ENGLISH:
                raise KeyError(f"No chat_strings/en.toml has the text {self.name}.")
            return self.in_language(ENGLISH)
        return PLACEHOLDER.sub(lambda found: worded(self.values.get(found[1], found[0]), language), template)

    def _template(self, language: str) -> str | None:
        texts = catalogues().get(language, {})
        if self.name in texts:
            return texts[self.name]
        if not isinstance(count := self.values.get("count"), int):
            return None
        return texts.get(f"{self.name}.{_locale(language).plural_form(count)}", texts.get(f"{self.name}.other"))


@dataclass(frozen=True, slots=True)
class Amount:
    """A sum of money. Without a currency it is a bare number."""

    value: Decimal
    currency: str | None = None

    def __str__(self) -> str:
        return self.in_language(ENGLISH)

    def in_language(self, language: str) -> str:
        if not self.currency:
            return worded(self.value, language)
        pattern = _ENGLISH_AMOUNT if language == ENGLISH else None
        return numbers.format_currency(
            self.value, self.currency, pattern, _locale(language), decimal_quantization=False
        )


@dataclass(frozen=True, slots=True)
class Joined:
    """Several values in a row, with the language's "and" or "or", or else with a separator. Empty ones are left out."""

    parts: Sequence[object]
    by: Literal["and", "or", " ", ", ", "; ", "\n"] = " "

    def __str__(self) -> str:
        return self.in_language(ENGLISH)

    def in_language(self, language: str) -> str:
        parts = [words for part in self.parts if (words := worded(part, language))]
        if self.by in ("and", "or"):
            return lists.format_list(parts, "or" if self.by == "or" else "standard", _locale(language))
        return self.by.join(parts)


Wording = str | Text | Joined
"""Something to say. A plain string is the same in every language."""


def worded(value: object, language: str) -> str:
    """Return a text, or any value that a text may hold, as it is written in this language."""
    if isinstance(value, Text | Amount | Joined):
        return value.in_language(language)
    if isinstance(value, date):
        return dates.format_date(value, _ENGLISH_DAY if language == ENGLISH else "long", _locale(language))
    if isinstance(value, Decimal) and language != ENGLISH:
        places = len(f"{value:f}".partition(".")[2])
        return numbers.format_decimal(value, f"#,##0.{'0' * places}".rstrip("."), _locale(language))
    return str(value)


@functools.cache
def _locale(language: str) -> Locale:
    """Babel's data for the language, or for the nearest that it knows."""
    for name in (language, language.partition("-")[0]):
        try:
            return Locale.parse(name, sep="-")
        except (ValueError, UnknownLocaleError):
            continue
    return Locale(ENGLISH)
