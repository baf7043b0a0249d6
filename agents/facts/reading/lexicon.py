"""Loads the word lists, `phrases/LANGUAGE.toml` in any installed app. `any.toml` applies to every language."""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

ANY = "any"
_TELL_THE_LANGUAGE = ("grammar", "topics", "dates", "counts", "kinds", "units", "weekdays", "months", "subjects")
_WORD = re.compile(r"[\w*]+|\S")


class Entry(NamedTuple):
    """One entry of a list: a word or a few, each of which may have a `*`."""

    table: str
    key: str
    words: tuple[str, ...]


class _Word(NamedTuple):
    """What the lists hold for one word."""

    marks: frozenset[str]
    """Its keys under [grammar]."""
    entries: list[Entry]
    """Its other entries."""
    after: dict[str, list[Entry]]
    """The longer entries that end with it, by the word before it. Those where that has a `*` are under `*`."""


class Lexicon:
    """Finds the entries of one language's lists in a sentence."""

    def __init__(self, language: str, entries: Iterable[Entry]) -> None:
        self.language, self.entries = language, sorted(entries)
        self._by_ending: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._by_ending[entry.words[-1]].append(entry)
        self._inner_stems = [word for word in self._by_ending if word.startswith("*") and word != "*"]
        self._word = functools.lru_cache(maxsize=2048)(self._look_up)

    def find(self, words: Sequence[str]) -> tuple[list[frozenset[str]], list[tuple[Entry, int]]]:
        """Each word's keys under [grammar], and the other entries, each with the position where it begins."""
        known = list(map(self._word, words))
        marks, found = [word.marks for word in known], []
        for last, (_, entries, after) in enumerate(known):
            if entries:
                found += [(entry, last) for entry in entries]
            if after and last and (words[last - 1] in after or "*" in after):
                for entry in (*after.get(words[last - 1], ()), *after.get("*", ())):
                    first = last + 1 - len(entry.words)
                    if first < 0 or not all(map(_fits, entry.words, words[first:last])):
                        continue
                    if entry.table == "grammar":
                        marks[first : last + 1] = [each | {entry.key} for each in marks[first : last + 1]]
                    else:
                        found.append((entry, first))
        return marks, found

    def _look_up(self, word: str) -> _Word:
        forms = [word, *(f"{word[:length]}*" for length in range(2, min(len(word), 30) + 1))]
        forms += [stem for stem in self._inner_stems if stem.strip("*") in word and _fits(stem, word)]
        alone, after = {}, defaultdict(list)
        for entry in (entry for form in forms for entry in self._by_ending.get(form, ())):
            if len(entry.words) == 1:
                alone[entry[:2]] = entry
            else:
                after["*" if "*" in entry.words[-2] else entry.words[-2]].append(entry)
        marks = frozenset(key for table, key in alone if table == "grammar")
        return _Word(marks, [entry for entry in alone.values() if entry.table != "grammar"], dict(after))


def _fits(pattern: str, word: str) -> bool:
    return pattern == word or "*" in pattern and pattern.strip("*") in word and fnmatchcase(word, pattern)


def phrase_files(suffix: str) -> list[Path]:
    return [path for app in apps.get_app_configs() for path in sorted(Path(app.path, "phrases").glob(f"*{suffix}"))]


def _entries_in(path: Path) -> Iterator[Entry]:
    for table, lists in tomllib.loads(path.read_text(encoding="utf-8")).items():
        if not isinstance(lists, dict) or not all(isinstance(listed, str) for listed in lists.values()):
            raise ImproperlyConfigured(f"{path}: each value under [{table}] must be words with commas between them.")
        for key, listed in lists.items():
            spellings = (tuple(_WORD.findall(spelling)) for spelling in listed.lower().split(","))
            yield from (Entry(table, key, words) for words in spellings if words)


@functools.cache
def lexicons() -> dict[str, Lexicon]:
    """A lexicon for each language that has lists, and one named `any` for all others."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    for path in phrase_files(".toml"):
        entries[path.stem] += _entries_in(path)
    return {language: Lexicon(language, {*entries[ANY], *own}) for language, own in entries.items()}


@functools.cache
def month_names() -> dict[str, int]:
    entries = (entry for lexicon in lexicons().values() for entry in lexicon.entries)
    return {entry.words[0]: int(entry.key) for entry in entries if entry.table == "months"}


@functools.cache
def _languages_by_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language, lexicon in lexicons().items():
        for word in {
            entry.words[0] for entry in lexicon.entries if entry.table in _TELL_THE_LANGUAGE and not entry.words[1:]
        }:
            languages[word].append(language)
    return dict(languages)


def lexicon_for(words: Sequence[str], expected: str, head_start: float = 1.4) -> Lexicon:
    """The lexicon of the language that the words are in. A few words may not tell, and then it is the expected one."""
    common, votes = _languages_by_word(), dict[str, float]()
    for word in common.keys() & words:
        for language in (sharing := common[word]):
            votes[language] = votes.get(language, 0) + 1 / len(sharing)
    expected = expected if expected in lexicons() else "en"
    # A whole sentence with not one common word of the expected language is hardly in it.
    votes[expected] = votes.get(expected, 0) + head_start * (1 if expected in votes or len(words) < 6 else 0.5)
    return lexicons()[max(sorted(votes), key=lambda language: round(votes[language], 6))]
