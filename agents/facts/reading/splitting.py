"""Cuts text into sentences, and turns the rows of tables into sentences."""

import functools
import re
from collections.abc import Iterator

from agents.facts.reading.lexicon import lexicons
from agents.facts.reading.sentences import LONGEST_SENTENCE

_END = re.compile(r"""[.!?…]["'”»)*_`]*[ \t]|[\n。！？]""")
_LAST_WORD, _NEXT_WORD = re.compile(r"\w{1,12}$"), re.compile(r"\W*(\w+)\W")
# A browser reads 。 in a host as a dot.
_AFTER_HOST = re.compile(r"//[a-zA-Z\d.-]+(?:。[^\s、/]*)?$")
_MORE_THAN_A_NAME = re.compile(r"[\d/]|\.\w|: ")
"""In a table's first row: a figure, an address, or a label with its value."""


@functools.cache
def _known(table_or_key: str) -> frozenset[str]:
    entries = (entry for lexicon in lexicons().values() for entry in lexicon.entries)
    return frozenset(entry.words[0] for entry in entries if table_or_key in (entry.table, entry.key))


def sentence_end(text: str, start: int) -> int | None:
    """Where the sentence that begins at `start` ends, or `None` if more text is needed to tell."""
    limit = start + LONGEST_SENTENCE
    for found in _END.finditer(text, start, limit):
        if found[0][0] in ".!?…" and text[start : start + 4].lstrip().startswith("|"):
            continue  # A table's row is read whole.
        if found[0] == "。" and _AFTER_HOST.search(text, start, found.start()):
            continue
        last = _LAST_WORD.search(text, max(start, found.start() - 12), found.start()) if found[0] == ". " else None
        if not last or not (last[0].lower() in _known("abbreviation") or last[0].isdecimal() and len(last[0]) < 3):
            return found.end()
        if not (following := _NEXT_WORD.match(text, found.end(), found.end() + 60)):
            continue
        # "24. Februar", "approx. 3 days" and a list's "1. Wash" go on.
        is_new = following[1].istitle() and following[1].isalpha() and following[1].lower() not in _known("months")
        is_new &= not (last[0] == "m" and following[1].lower() in _known("well_known"))  # "5 p.m. Pacific"
        if is_new and text[start : last.start()].strip():
            return found.end()
    if len(text) < limit:
        return None
    # An address is not cut, unless it is longer than any real one.
    space = re.compile(r"\s").search(text, limit, limit + 4 * LONGEST_SENTENCE)
    return space.end() if space else limit if len(text) >= limit + 4 * LONGEST_SENTENCE else None


def sentences_in(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = sentence_end(text, start) or len(text)
        yield text[start:end]
        start = end


class Tables:
    """Turns the rows of Markdown tables into sentences, in which each cell follows its column's name."""

    def __init__(self, header: list[str] | None = None) -> None:
        self.header = header

    def read(self, line: str) -> str:
        if not line.lstrip().startswith("|") and line.count("|") < 2:
            self.header = None
            return line
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if self.header is None:
            self.header = cells
            return "; ".join(cell for cell in cells if _MORE_THAN_A_NAME.search(cell))
        if len(cells) <= 2 and not cells[-1].isdecimal():
            return ": ".join(cells)
        names = self.header + [""] * len(cells)
        return "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=False) if cell.strip("-–—: "))
