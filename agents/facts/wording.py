"""Loads the phrase files, `phrases/<language>.toml` in any installed app. All languages apply at once."""

import functools
import re
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import regex
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

from chatsite.lib.offload import checkpoint

WORD = re.compile(r"[^\W\d_\u3000-\u9fff\uac00-\ud7af]+")
"""Scripts without spaces are left out, so that a Latin name within them is a word of its own."""


class Phrase(NamedTuple):
    """A pattern that claims a state or an action. It is looked up by one of its words, the cue."""

    kind: str
    meaning: str
    before: re.Pattern[str] | None
    after: re.Pattern[str] | None
    reach: int
    """How many words after the cue it may need."""
    partial: regex.Pattern[str] | None

    def beginning(self, text: str, cue: int) -> int | None:
        """Where the phrase begins, if the text leads up to its cue."""
        if not self.before:
            return cue
        checkpoint()
        return found.start() if (found := self.before.search(text, max(0, cue - 80), cue)) else None

    def may_go_on(self, text: str, start: int) -> bool:
        """Whether the text after the cue is, so far, the rest of the phrase."""
        checkpoint()
        found = self.partial and self.partial.match(text, start, partial=True)
        return bool(found and (found.partial or found.end() > len(text) - 3))


class Wording:
    """The phrase files of all languages, merged and compiled."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.grammar = {name: re.compile("|".join(parts)) for name, parts in data["grammar"].items()}
        self.date_roles = {name: re.compile(_whole(parts)) for name, parts in data.get("dates", {}).items()}
        self.amount_roles = {name: re.compile("|".join(parts)) for name, parts in data.get("amounts", {}).items()}
        self.charges: set[str] = set(data.get("charges", ()))
        self.count_nouns = {name: re.compile(_whole(parts)) for name, parts in data.get("counts", {}).items()}
        self.contractions: dict[str, str] = data["contractions"]
        self.contraction = re.compile(f"(?:{_any_of(self.contractions)})\\b", re.IGNORECASE)
        self.numbers: dict[str, int] = data["numbers"]
        self.ordinals: dict[str, int] = data["ordinals"]
        self.months = {name: int(month) for month, names in data["months"].items() for name in names}
        self.weekdays = {name: int(day) for day, names in data["weekdays"].items() for name in names}
        self.relative_days: dict[str, int] = data["relative_days"]
        self.currencies: dict[str, set[str]] = defaultdict(set)
        for code, spellings in data["currencies"].items():
            for spelling in (code.lower(), *spellings):
                self.currencies[spelling].add(code)
        self.replies: dict[str, str] = data["replies"]

        self.phrases: dict[str, list[Phrase]] = defaultdict(list)
        for kind, section in (("state", "states"), ("action", "actions")):
            for meaning, patterns in data.get(section, {}).items():
                for pattern in patterns:
                    self._add_phrase(kind, meaning, pattern)
        self.names: dict[str, list[tuple[str, str, re.Pattern[str]]]] = defaultdict(list)
        for kind, groups in data.get("names", {}).items():
            for name, spellings in groups.items():
                for spelling in (name, *spellings):
                    # A spelling that begins with = is also a common word, so its letter case must match.
                    flags = 0 if spelling.startswith("=") else re.IGNORECASE
                    if spelling.startswith("=") or f"={spelling}" not in spellings:
                        pattern = re.compile(re.escape(spelling.lstrip("=")) + "(?![A-Za-z])", flags)
                        self.names[WORD.findall(spelling.lower())[0]].append((kind, name, pattern))

    def says(self, rule: str, text: str) -> bool:
        """Whether the grammar rule matches anywhere in the text."""
        checkpoint()
        return bool(self.grammar[rule].search(text))

    def phrases_at(self, word: str) -> list[Phrase]:
        known, by_ending = self.phrases.get(word, []), self.phrases.get(f"*{word[-2:]}")
        return known + by_ending if by_ending and not self.grammar["harmless_verb"].fullmatch(word) else known

    def _add_phrase(self, kind: str, meaning: str, pattern: str) -> None:
        """Compile a pattern of the form `before <cue|cue> after`.

        `before` and `after` are regular expressions, and a cue such as `*ed` stands for any other word with that
        ending.
        """
        if not (parts := re.fullmatch(r"(.*?)(?<!\(\?)<(\*?[^\W\d_]+(?:\|[^\W\d_]+)*)>(.*)", pattern)):
            raise ImproperlyConfigured(f"The phrase {pattern!r} must mark one word as <cue>.")
        before = re.compile(rf"(?:^|(?<=\W))(?:{parts[1]})$") if parts[1] else None
        after = re.compile(rf"(?:{parts[3]})(?:(?<!\w)|(?!\w))") if parts[3] else None
        reach = 8 if re.search(r"\{\d,\d\}|\*", parts[3]) else 3 if after else 1
        partial = regex.compile(after.pattern) if after and not before else None
        for cue in parts[2].split("|"):
            self.phrases[cue].append(Phrase(kind, meaning, before, after, reach, partial))


@functools.cache
def wording() -> Wording:
    """Return the merged phrase files of every installed app."""
    languages: dict[str, dict[str, Any]] = defaultdict(dict)
    for app in apps.get_app_configs():
        for path in sorted(Path(app.path, "phrases").glob("*.toml")):
            _merge(languages[path.stem], tomllib.loads(path.read_text(encoding="utf-8")))
    merged: dict[str, Any] = {}
    for data in languages.values():
        _merge(merged, _expanded(data, data.pop("words", {})))
    return Wording(merged)


def _merge(target: dict[str, Any], addition: dict[str, Any]) -> None:
    for name, value in addition.items():
        if isinstance(value, dict):
            _merge(target.setdefault(name, {}), value)
        else:
            target[name] = target.get(name, []) + value if isinstance(value, list) else value


def _expanded(value: Any, words: dict[str, list[str]]) -> Any:
    """Replace each `{name}` with a pattern for any entry of that list under [words]."""
    if isinstance(value, dict):
        return {name: _expanded(entry, words) for name, entry in value.items()}
    if isinstance(value, list):
        return [_expanded(entry, words) for entry in value]
    if isinstance(value, str):
        return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{'|'.join(_expanded(words[name[1]], words))})", value)
    return value


def _whole(patterns: list[str]) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b"


def _any_of(spellings: Any) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
