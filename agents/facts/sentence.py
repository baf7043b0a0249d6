"""One sentence of a reply: its clauses, and whether each asserts what it says."""

import re
from bisect import bisect_right

from django.utils.functional import cached_property

from agents.facts.wording import WORD, Wording

_MARKUP = str.maketrans(
    {**dict.fromkeys('*_`"“”„«»~\ufe0f'), "’": "'", "‑": "-", "‐": "-", "\u00a0": " ", "\u202f": " ", "\n": " "}
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)
_BULLET = re.compile(r"^\s*(?:[-+•>]\s|#+\s|\d{1,2}[.)]\s)+")
_URL = re.compile(r"(?:https?://|www\.)[^\s)]+|(?<!\S)\S[^\s@]*+@\S+\.\w+")
_CODE_IN_URL = re.compile(r"\b(?=(?:[A-Z]*+\d){6})[A-Z0-9]{8,}\b")


def normalised(text: str, wording: Wording) -> str:
    """Return the text without Markdown or URLs, and with contractions written out."""
    if "/" in text or "@" in text or "www" in text:
        text = _URL.sub(lambda url: " ".join(["link", *_CODE_IN_URL.findall(url[0])]), text)
    text = _BULLET.sub("", text.replace("_", " ")).translate(_MARKUP)
    if "'" in text or "cannot" in text:
        text = wording.contraction.sub(lambda short: wording.contractions[short[0].lower()], text)
    return " ".join(text.split())


class Sentence:
    """A normalised sentence: `text` in lower case and `cased` as written. A position is an index into either."""

    def __init__(self, text: str, wording: Wording) -> None:
        self.wording = wording
        self.cased = normalised(text, wording).replace("İ", "I")  # The one letter whose lower case is longer.
        self.text = self.cased.lower()
        self.words = list(WORD.finditer(self.text))

    @cached_property
    def _breaks(self) -> tuple[list[int], list[int]]:
        found = list(self.wording.grammar["clause_break"].finditer(self.text))
        return [0, *(each.end() for each in found)], [*(each.start() for each in found), len(self.text)]

    def clause(self, position: int) -> tuple[int, int]:
        """Return the start and end of the clause that holds the position."""
        starts, ends = self._breaks
        index = bisect_right(starts, position) - 1
        return starts[index], max(ends[index], position)

    def before(self, position: int) -> str:
        return self.text[self.clause(position)[0] : position].lstrip()

    def after(self, position: int) -> str:
        return self.text[position : self.clause(max(position - 1, 0))[1]]

    def follows(self, rule: str, position: int) -> bool:
        """Whether the text that starts at `position` matches the grammar rule."""
        return bool(self.wording.grammar[rule].match(self.text, position))

    def precedes(self, rule: str, position: int) -> bool:
        """Whether the grammar rule matches earlier in the same clause."""
        return self.wording.says(rule, self.before(position))

    def is_question(self, position: int) -> bool:
        if (mark := self.text.replace("？", "?").find("?", position)) < 0 or ". " in self.text[position:mark]:
            return False
        opening = self.text[self.text.rfind(". ", 0, position) + 1 : position].lstrip()
        in_last_clause = self.clause(position)[1] >= mark
        return in_last_clause or self.wording.says("question", opening) or self.wording.says("question_tag", self.text)

    def is_supposed(self, position: int) -> bool:
        """Whether the position lies in a condition, an example or a question."""
        run_up = re.split(r"[,;.:—–] ", self.text[:position])[-1]
        return self.wording.says("condition", run_up) or self.is_example(position) or self.is_question(position)

    def is_example(self, position: int) -> bool:
        return self.wording.says("example", self.text[max(0, position - 50) : position])

    def is_denied(self, start: int, end: int) -> bool:
        return self.precedes("negation", start) or self.follows("negation_after", end)

    def is_quoted(self, start: int, end: int) -> bool:
        return self.precedes("hearsay", start) or self.wording.says("hearsay_after", self.after(end))
