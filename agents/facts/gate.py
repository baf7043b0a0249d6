"""Lets text through as it streams, holding only what may turn out to state a fact."""

import re
from collections.abc import Callable
from datetime import date

from agents.facts import cues
from agents.facts.checker import Checker, cells
from agents.facts.evidence import Evidence
from agents.facts.records import Fault
from agents.facts.sentence import normalised
from agents.facts.wording import WORD, Phrase, Wording
from chatsite.lib import offload

LOOKAHEAD = 3
"""How many words after a value can still change what it says."""
LONGEST_HOLD = 14
"""While tokens are held, the sentence so far is checked at least once in this many."""
LONGEST_SENTENCE = 600
LONGEST_LINE = 6000

_TOKEN = re.compile(r"[^\s。！？、，]{0,200}[\s。！？、，]|[^\s。！？、，]{200}")


class Gate:
    """Filters one message's text as it streams. After a `fault` it releases nothing more."""

    def __init__(self, wording: Wording, evidence: Callable[[], Evidence], question: str, today: date) -> None:
        self._wording, self._cues, self._evidence = wording, cues.cues_of(wording), evidence
        self._checker = Checker(evidence, today)
        self._expects_name = wording.says("asks_name", question[-300:].lower())
        self.fault: Fault | None = None
        self.sentence = ""
        """The current sentence, without its unfinished last token."""
        self.sent = 0
        self._line = ""
        """The earlier sentences of the current line."""
        self._fragment = ""
        self._held = self._wait = 0
        self._has_cue = False
        self._begun: list[tuple[Phrase, int]] = []
        """Phrases that an everyday word may have opened, each with where its rest would start."""
        self._header: list[str] | None = None

    def attempt(self, step: Callable[..., str], *text: str) -> str | None:
        """Run `feed` or `finish` if that is quick. Otherwise return `None`, and leave the gate as it was."""
        own, checkers = vars(self).copy(), vars(self._checker).copy()
        try:
            return offload.briefly(step, *text)
        except offload.TakesLong:
            vars(self).update(own)
            vars(self._checker).update(checkers)
            return None

    def feed(self, text: str) -> str:
        """Take the next piece of text, and return whatever is now safe to show."""
        if self.fault:
            return ""
        text, self._fragment = self._fragment + text, ""
        released, position = "", 0
        while position < len(text) and not self.fault and (token := _TOKEN.match(text, position)):
            released += self._take(token[0])
            position = token.end()
        if position < len(text) and not self.fault:
            self._fragment = fragment = text[position:]
            already = self.sent - len(self.sentence)
            plain = 0 if self._held else self._cues.plain_length(fragment)
            if plain > max(already, 0) and not self._may_state(fragment[:plain]):
                released += fragment[already:plain]
                self.sent += plain - already
        return released

    def finish(self) -> str:
        """Check the last sentence, and return what was held of it unless it has a fault."""
        if self.fault:
            return ""
        fragment, self._fragment = self._fragment, ""
        released = self._take(fragment) if fragment else ""
        return released if self.fault else released + self._end_sentence()

    def _may_state(self, fragment: str) -> bool:
        """Return whether this start of a token would be held if it were a whole one."""
        begun, kind = self._begun, self._cues.kind(fragment)
        lookahead = self._lookahead(kind, fragment) if kind & cues.CUE or begun else 0
        self._begun = begun  # The token is not whole yet.
        return bool(lookahead)

    def _take(self, token: str) -> str:
        """Add a whole token to the sentence, and return the text that can be released."""
        kind, before = self._cues.kind(token), self.sentence
        if (kind & cues.CUE or self._begun) and (lookahead := self._lookahead(kind, token)):
            self._has_cue, self._wait = True, max(self._wait, lookahead + 1)
        self.sentence += token
        if kind & cues.STOP and self._ends_here(token) or len(self.sentence) > LONGEST_SENTENCE:
            return self._end_sentence()
        if not self._wait and not self._held:
            return self._release()
        self._held, self._wait = self._held + 1, max(self._wait - 1, 0)
        pauses = kind & cues.PAUSE
        may_check = pauses or self._wait == 0 and self._held < LONGEST_HOLD or self._held % LONGEST_HOLD == 0
        if "|" in self.sentence or not may_check or self._check(None, is_whole=False):
            return ""  # What follows may still excuse it, as "… isn't right" would.
        if self._wait and not pauses:  # In a long run of cues, only the newest token is held.
            released, self.sent = before[self.sent :], max(self.sent, len(before))
            return released
        return self._release()

    def _check(self, header: list[str] | None, *, is_whole: bool) -> Fault | None:
        fault = self._checker.check(self.sentence, header, is_whole=is_whole)
        # The whole line must match, since a sentence inside it may be a quotation of the customer.
        return None if fault and self._evidence().is_described(self._line + self.sentence) else fault

    def _lookahead(self, kind: int, token: str) -> int:
        """For how many more words the token that comes next must be held, if at all."""
        offload.checkpoint()
        lookahead = self._phrase_reach(kind, token) if kind & cues.PHRASE or self._begun else 0
        if kind & cues.VALUE or kind & cues.CAPITAL and self._may_be_name(token):
            return max(lookahead, LOOKAHEAD)
        if kind & (cues.NUMBER | cues.DAY) and not lookahead:
            if not self.sentence.strip() and re.fullmatch(r"\d+[.)]\s", token):
                return 0
            before = self.sentence.lower()
            roles = [*self._wording.date_roles.values(), self._wording.grammar["amount_role"]]
            needs_no_role = kind & cues.NUMBER or token.rstrip().endswith(",")
            if any(role.search(before) for role in roles) or needs_no_role and self._evidence().records:
                return LOOKAHEAD
        return lookahead

    def _phrase_reach(self, kind: int, token: str) -> int:
        """Return how many more words are needed to tell whether a phrase that this token touches is complete."""
        text = normalised(self.sentence + token, self._wording).lower()
        self._begun = [(phrase, start) for phrase, start in self._begun if phrase.may_go_on(text, start)]
        reach = 1 if self._begun else 0
        for word in WORD.finditer(text) if kind & cues.PHRASE else ():
            for phrase in self._wording.phrases_at(word[0]) if word.end() > len(text) - len(token.strip()) - 3 else ():
                if phrase.after and not phrase.before:
                    self._begun.append((phrase, word.end()))
                    reach = max(reach, bool(phrase.after.match(text, word.end())))
                elif phrase.beginning(text, word.start()) is not None:
                    reach = max(reach, phrase.reach)
        return reach

    def _may_be_name(self, token: str) -> bool:
        if self._expects_name or not self.sentence:
            return self._expects_name
        if self._wording.says("before_cased_name", " ".join((self.sentence + token).split()[-2:])):
            return True
        text = normalised(self.sentence[-60:], self._wording).lower() + " "
        return any(role.end() == len(text) for role in self._wording.grammar["before_name"].finditer(text))

    def _ends_here(self, token: str) -> bool:
        if token[-1] == "\n":
            return True
        # A German "24. Februar" and an abbreviation go on, and so does a table's row.
        is_ordinal = cues.SHORT_NUMBER.fullmatch(token) and token.rstrip()[-1] == "."
        return not (
            is_ordinal or "|" in self.sentence or self._wording.grammar["abbreviation"].fullmatch(token.lower())
        )

    def _end_sentence(self) -> str:
        header, is_row = self._header, "|" in self.sentence
        if is_row and header is None:
            self._header = cells(self.sentence)
            self._has_cue &= any(map(str.isdigit, self.sentence))  # Column names state nothing.
        elif not is_row:
            self._header = header = None
        if self._has_cue and (fault := self._check(header, is_whole=True)):
            self.fault = fault
            return ""
        released = self._release()
        self._line = "" if self.sentence.endswith("\n") else (self._line + self.sentence)[-LONGEST_LINE:]
        self.sentence, self.sent, self._has_cue, self._begun = "", 0, False, []
        return released

    def _release(self) -> str:
        released, self.sent = self.sentence[self.sent :], len(self.sentence)
        self._held = self._wait = 0
        return released
