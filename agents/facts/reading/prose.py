"""Reads a longer text, such as an article, into statements that a reply can be compared with."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agents.facts.reading.claims import read_claims
from agents.facts.reading.lexicon import lexicon_for
from agents.facts.reading.sentences import Sentence, Tables, sentences_in
from agents.facts.reading.values import Value, code_of, codes_in, find_values
from chatsite.lib.offload import checkpoint

CONCEPTS = ("subjects", "conditions", "offers", "limits", "goods", "countries", "regions", "members", "amounts")
"""The tables whose keys tell, in any language, what a statement is about."""
POSSIBLE = 0.06
_INDEXED = ("topics", "offers", "limits", "specifics", "countries", "brands", "carriers", "options", "weekdays")


def concepts(sentence: Sentence, where: range | None = None) -> set[str]:
    return set().union(*(sentence.keys(table, where) for table in sentence.hits.keys() & CONCEPTS))


def substance(sentence: Sentence) -> list[tuple[int, str]]:
    """The kinds of product that it names and the stems of its other nouns and verbs, each with its position."""
    stems = [
        (at, f"{word[:6].removesuffix('s')}-")
        for at, word in enumerate(sentence.words)
        if len(word) > 3 and word.isalpha() and not sentence.marks[at]
    ]
    return stems + [(hit.start, hit.key) for table in ("goods", "subjects") for hit in sentence.hits.get(table, ())]


class Statement(NamedTuple):
    sentence: Sentence
    values: list[Value]
    heading: set[str]
    """The concepts in the heading above it, or in the line that opens its list."""
    is_under_denial: bool
    """It is an item in a list of what is not so."""

    @property
    def about(self) -> set[str]:
        """Its concepts, and the codes that it names."""
        return concepts(self.sentence) | codes_in(self.sentence)

    def offers(self, topic: str, position: int) -> bool:
        """Whether it may be read as a promise of the topic. In doubt it is, so that no true reply is withheld."""
        checkpoint()
        claims = read_claims(self.sentence, least=POSSIBLE)
        is_a_cell = ";" in self.sentence.words and self.affirms(position)
        return is_a_cell or any(claim.topic == topic and claim.stance != "denied" for claim in claims)

    def affirms(self, position: int) -> bool:
        return not (self.is_under_denial or self.sentence.is_question or self.sentence.is_denied(position))


class Prose:
    """Statements, indexed by what they hold."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self.values: dict[str, list[tuple[Value, Statement]]] = defaultdict(list)
        """By kind."""
        self.mentions: dict[str, list[tuple[int, Statement]]] = defaultdict(list)
        """Where each topic, offer, country or name is mentioned."""
        self.statements: list[Statement] = []
        self.words: set[str] = set()
        self.codes: set[str] = set()
        for text in texts:
            self._read(text, language)

    def of_kind(self, *kinds: str) -> list[Value]:
        return [value for kind in kinds for value, _ in self.values.get(kind, ())]

    def _read(self, text: str, language: str) -> None:
        tables, heading, is_under_denial = Tables(), set[str](), False
        # An English description in a German conversation may have only one word that tells its language.
        language = lexicon_for(text[:400].lower().split(), language, head_start=0.4).language
        for line in sentences_in(text):
            checkpoint()
            sentence = Sentence(tables.read(line), language)
            language = sentence.lexicon.language
            if line.startswith("#"):
                heading = concepts(sentence)
            self._add(Statement(sentence, find_values(sentence), heading, is_under_denial and sentence.is_list_item))
            if sentence.words and not sentence.is_list_item:
                is_under_denial = sentence.opens_a_denial

    def _add(self, statement: Statement) -> None:
        sentence = statement.sentence
        self.statements.append(statement)
        self.words.update(sentence.words)
        for value in statement.values:
            self.values[value.kind].append((value, statement))
            self.codes.add(code_of(value.text))
        for position, key in substance(sentence):
            self.mentions[key].append((position, statement))
        for table in _INDEXED:
            for hit in sentence.hits.get(table, ()):
                self.mentions[hit.key].append((hit.start, statement))
