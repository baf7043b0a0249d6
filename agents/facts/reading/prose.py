"""Reads a longer text, such as an article, into statements that a reply can be compared with."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agents.facts.reading.claims import read_claims
from agents.facts.reading.dictionary import with_broader
from agents.facts.reading.lexicon import lexicon_for
from agents.facts.reading.sentences import CONCEPTS, Sentence
from agents.facts.reading.splitting import Tables, sentences_in
from agents.facts.reading.values import Value, code_of, find_values
from chatsite.lib.offload import checkpoint

POSSIBLE = 0.06
_INDEXED = ("topics", "offers", "limits", "brands", "carriers", "weekdays", "subjects")
_OF_A_STATEMENT = ("subject", "speaker", "customer", "modal", "future", "past", "condition", "contrary", "verb")


def concepts(sentence: Sentence, where: range | None = None) -> set[str]:
    return set().union(*(sentence.keys(table, where) for table in sentence.hits.keys() & CONCEPTS))


class Statement(NamedTuple):
    sentence: Sentence
    values: list[Value]
    context: list[Sentence]
    """The sentence before it in its paragraph, and the heading above it."""
    ruled_out: list[range]
    """The words of each thing that it says is not so."""

    def offers(self, topic: str, position: int) -> bool:
        """Whether it may be read as a promise of the topic. In doubt it is, so that no true reply is withheld."""
        checkpoint()
        claims = read_claims(self.sentence, least=POSSIBLE)
        is_a_cell = ";" in self.sentence.words and self.affirms(position)
        return is_a_cell or any(claim.topic == topic and claim.stance != "denied" for claim in claims)

    def affirms(self, position: int) -> bool:
        return not any(position in each for each in self.ruled_out)

    def affirmed_terms(self) -> set[str]:
        return {term for at, terms in enumerate(self.sentence.terms) if terms and self.affirms(at) for term in terms}


def denials(sentence: Sentence) -> list[range]:
    """Each clause that denies or excepts something, with the list that runs into it or out of it."""
    found: list[range] = []
    for at in range(len(sentence.words)) if sentence.has("negation", "exclusion", "contrast") else ():
        if not _denies(sentence, at) or found and at in found[-1]:
            continue
        start, stop = sentence.clause(at).start, sentence.clause(at).stop
        if sentence.has("contrast", "without", within=at):
            start = at
        elif _has_a_subject(sentence, range(start, at)):
            while start and _runs_on(sentence, start) and _is_a_bare_name(sentence, sentence.clause(start - 1)):
                start = sentence.clause(start - 1).start
        while (
            not sentence.has("without", within=at)
            and _runs_on(sentence, stop)
            and _is_a_bare_name(sentence, sentence.clause(stop))
        ):
            stop = sentence.clause(stop).stop
        found.append(range(start, stop))
    return found


def _denies(sentence: Sentence, at: int) -> bool:
    """Not every "no" does: "No," is an answer, "at no charge" an offer, and "no more than" a limit."""
    if not sentence.has("negation", "exclusion", "contrast", within=at) or at == 0 and sentence.word(1) in ",.!":
        return False
    is_a_condition = sentence.has("condition", within=range(sentence.clause(at).start, at), unless="relative")
    is_a_condition |= sentence.has("range", within=at - 1) and sentence.word(at + 1) in ",.)"  # "Opened or not".
    return not (is_in_an_offer(sentence, at) or is_a_condition or sentence.has("relative", within=at + 2))


def is_in_an_offer(sentence: Sentence, position: int) -> bool:
    """Whether the word is part of a phrase such as "at no charge" or "never expires"."""
    hits = [*sentence.hits.get("offers", ()), *(hit for hit in sentence.hits.get("topics", ()) if hit.key == "free")]
    return any(
        hit.start <= position < hit.end
        for hit in hits
        if sentence.has("negation", within=range(hit.start, hit.end)) or hit.key == "free"
    )


def _has_a_subject(sentence: Sentence, before: range) -> bool:
    """As in "or PDF patterns cannot" and ", are not served", but not ", and we do not" or ", not to"."""
    is_resumed = sentence.word(before.start) == "," and sentence.has("verb", within=before[1:2])
    is_resumed &= sentence.word(before.start + 1) not in ("do", "does")
    return bool(sentence.terms_in(before) or is_resumed) and not sentence.has("speaker", "customer", within=before)


def _runs_on(sentence: Sentence, position: int) -> bool:
    is_joined = sentence.has("range", within=position) and sentence.has("joiner", within=position)
    return sentence.word(position) == "," or is_joined


def _is_a_bare_name(sentence: Sentence, clause: range) -> bool:
    """Whether it is one of a list, and no statement of its own."""
    has_a_verb = sentence.has(*_OF_A_STATEMENT, within=clause)
    return not has_a_verb and not any(at in clause for at in sentence.with_digits)


class Prose:
    """Statements, indexed by what they hold."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self.values: dict[str, list[tuple[Value, Statement]]] = defaultdict(list)
        """By kind."""
        self.mentions: dict[str, list[tuple[int, Statement]]] = defaultdict(list)
        """Where each topic, offer, country or name is mentioned."""
        self.terms: dict[str, list[tuple[int, Statement]]] = defaultdict(list)
        self.statements: list[Statement] = []
        self.words: set[str] = set()
        self.codes: set[str] = set()
        for text in texts:
            self._read(text, language)

    def of_kind(self, *kinds: str) -> list[Value]:
        return [value for kind in kinds for value, _ in self.values.get(kind, ())]

    def has_any(self, keys: Iterable[str]) -> bool:
        """Whether it has one of these words or terms."""
        return any(key in self.words or key in self.terms for key in keys)

    def _read(self, text: str, language: str) -> None:
        tables, heading, earlier, is_under_denial = Tables(), list[Sentence](), list[Sentence](), False
        # An English description in a German conversation may have only one word that tells its language.
        language = lexicon_for(text[:400].lower().split(), language, head_start=0.4).language
        for line in sentences_in(text):
            checkpoint()
            sentence = Sentence(tables.read(line), language)
            language = sentence.lexicon.language
            if line.startswith("#"):
                heading = [sentence]
            ruled_out = [range(len(sentence.words))] if is_under_denial and sentence.is_list_item else denials(sentence)
            last = self.statements[-1] if self.statements else None
            if last and last.sentence.is_question and sentence.has("negation", "regret", within=range(2)):
                last.ruled_out.append(range(len(last.sentence.words)))  # "Do you gift wrap? No."
            if sentence.words:
                self._add(Statement(sentence, find_values(sentence), earlier + heading, ruled_out))
            earlier = [] if line.endswith("\n") else [sentence]
            if sentence.words and not sentence.is_list_item:
                is_under_denial = sentence.opens_a_denial

    def _add(self, statement: Statement) -> None:
        sentence = statement.sentence
        self.statements.append(statement)
        self.words.update(sentence.words)
        for value in statement.values:
            self.values[value.kind].append((value, statement))
            self.codes.add(code_of(value.text))
        for position, terms in enumerate(sentence.terms):
            for term in with_broader(terms):
                self.terms[term].append((position, statement))
        for table in _INDEXED:
            for hit in sentence.hits.get(table, ()):
                self.mentions[hit.key].append((hit.start, statement))
