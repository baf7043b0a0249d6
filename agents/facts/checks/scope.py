"""Works out what each part of a sentence is about: which records, parcels and items."""

from collections.abc import Container, Iterable, Sequence, Set
from datetime import date
from decimal import Decimal
from string import ascii_uppercase
from typing import NamedTuple

from django.utils.functional import cached_property

from agents.facts.evidence.conversation import Evidence
from agents.facts.evidence.mentions import goods_at, option_keys, options_said
from agents.facts.evidence.records import Part, Record, with_details
from agents.facts.reading.claims import read_claims
from agents.facts.reading.dictionary import of_kind, with_broader
from agents.facts.reading.prose import Statement, concepts
from agents.facts.reading.sentences import Hit, Sentence
from agents.facts.reading.values import Value, code_of, codes_in, find_values, numbers_in
from chatsite.lib.offload import checkpoint
from chatsite.lib.texts import Text, Wording, catalogues

REMEMBERED_FIGURES = 12
RESTATED_WORDS = 4


class Thread(NamedTuple):
    """What the earlier sentences of a reply hand on to the next."""

    language: str
    records: Sequence[Record] = ()
    parts: frozenset[Part] = frozenset()
    amounts: tuple[Decimal, ...] = ()
    about: frozenset[str] = frozenset()
    """Their concepts and topics, and the kinds of their values."""
    last: Sentence | None = None
    opening: Sentence | None = None
    """The last sentence that was not an item of a list."""
    is_listing: bool = False
    items: frozenset[str] = frozenset()
    """The names of the items that they have named."""
    periods: tuple[Decimal, ...] = ()
    """In days."""


class Scope:
    """A sentence, read in the light of the evidence and of the reply so far."""

    def __init__(self, sentence: Sentence, evidence: Evidence, thread: Thread, today: date) -> None:
        self.sentence, self.evidence, self.thread, self.today = sentence, evidence, thread, today
        self.mentions = evidence.names.find(sentence)
        self.values = [each for each in find_values(sentence) if not self._is_in_a_name(each)]
        self.claims = read_claims(sentence)
        codes = [(value.start, code_of(value.text)) for value in self.of_kind("code", "number") if len(value.text) > 3]
        self.references = [
            (at, record)
            for at, code in codes
            for key, record in evidence.records.items()
            if code in (key, key.lstrip(ascii_uppercase))
        ]
        """Where records are named, by their key or by its digits."""

    def _is_in_a_name(self, value: Value) -> bool:
        """As the day is in "Sunday Hoodie", and the number in "6 cup" or "5 Mill Lane"."""
        pair = (self.sentence.word(value.start), self.sentence.word(value.end))
        if not pair[1].isalpha() or self.sentence.marks[value.end] or not (value.kind == "number" or value.days):
            return False
        return pair in self.evidence.label_pairs

    def continued(self, is_a_row: bool) -> Thread:
        sentence, thread = self.sentence, self.thread
        names = {part.name for each in self.mentions for part in each.parts}
        return Thread(
            sentence.lexicon.language if len(sentence.words) > 3 else thread.language,
            [record for _, record in self.references] or thread.records,
            self.mentions[-1].parts
            if len(names) == 1 and not (sentence.is_list_item or sentence.has("contrast") or is_a_row)
            else frozenset(),
            (*thread.amounts, *(max(value.numbers) for value in self.of_kind("amount")))[-REMEMBERED_FIGURES:],
            thread.about.union(concepts(sentence), sentence.keys("topics"), (value.kind for value in self.values)),
            sentence,
            thread.opening if sentence.is_list_item else sentence,
            bool(names) if sentence.is_list_item else "contents" in sentence.keys("kinds"),
            thread.items | names,
            (*thread.periods, *numbers_in(self.of_kind("duration")))[-REMEMBERED_FIGURES:],
        )

    def of_kind(self, *kinds: str) -> list[Value]:
        return [value for value in self.values if value.kind in kinds]

    @cached_property
    def about(self) -> frozenset[str]:
        """The concepts and topics of the question, and of the reply so far."""
        both = (self.sentence, self.evidence.question)
        return self.thread.about.union(*map(concepts, both), *(each.keys("topics") for each in both))

    @cached_property
    def offer_codes(self) -> set[str]:
        """The code that is spoken of, as a set: the sentence's only one, or in a first sentence the question's."""
        codes = codes_in(self.sentence) or (set() if self.thread.last else codes_in(self.evidence.question))
        return codes if len(codes) == 1 else set()

    def means(self, name: str, meant: Container[str]) -> bool:
        """Whether a record's name for something is among these. One such as "free if sending" must also apply."""
        name, _, condition = name.partition(" if ")
        return name in meant and (not condition or condition in self.about)

    @cached_property
    def asked_about(self) -> frozenset[Part]:
        return frozenset().union(*(mention.parts for mention in self.evidence.names.find(self.evidence.question)))

    @property
    def is_a_yes(self) -> bool:
        """Whether it opens the reply with a yes, or follows a bare one."""
        last = self.thread.last
        return last.has("assent") and len(last.words) < 5 if last else self.sentence.has("assent", within=range(3))

    def restates(self, statement: Statement, position: int) -> bool:
        """Whether the words around the position are, but for one, those of the statement."""
        theirs = with_broader(statement.sentence.terms_in())
        stretch = self.sentence.stretch(position)
        ours = [
            each
            for each in self.sentence.terms[stretch.start : stretch.stop]
            if each - of_kind(each, "general", "names")
        ]
        shared = sum(not each.isdisjoint(theirs) for each in ours)
        return shared >= max(RESTATED_WORDS, len(ours) - 1)

    @property
    def is_under_a_denial(self) -> bool:
        """Whether it is an item of a list of what is not so."""
        opening, question = self.thread.opening, self.evidence.question
        if not (self.sentence.is_list_item and opening):
            return False
        # "Which can't be returned?" is answered by such a list, whatever opens it.
        asks_for_one = question.has("negation", within=question.clause(len(question.words) - 1))
        return opening.opens_a_denial or asks_for_one and not opening.has("modal")

    @property
    def is_asked_how_many(self) -> bool:
        return "quantity" in self.evidence.question.keys("counts")

    @property
    def is_listing(self) -> bool:
        """Whether the sentence gives an order's contents."""
        if self.sentence.is_list_item and self.thread.is_listing or "contents" in self.sentence.keys("kinds"):
            return True
        return not self.thread.last and (self.is_asked_how_many or "contents" in self.evidence.question.keys("kinds"))

    def is_of_whole(self, position: int) -> bool:
        """Whether the clause speaks of an order itself."""
        clause = self.sentence.clause(position)
        return "orders" in self.sentence.keys("counts", clause) or any(at in clause for at, _ in self.references)

    def parts_at(self, position: int) -> frozenset[Part]:
        """The items that are spoken of here: those of the clause, or else the last that was named."""
        clause = self.sentence.clause(position)
        if within := [mention.parts for mention in self.mentions if mention.start in clause]:
            return frozenset().union(*within)
        is_of_no_item = self.sentence.has("some", "whole", within=clause) or self.is_of_whole(position)
        if is_of_no_item or self._names_other_goods(clause):
            return frozenset()
        earlier = [mention.parts for mention in self.mentions if mention.start < position]
        return earlier[-1] if earlier else frozenset() if self.mentions else self.thread.parts

    def _names_other_goods(self, clause: range) -> bool:
        """Whether goods that match no item's name come after the last item that was named."""
        start = max((each.end + 1 for each in self.mentions if each.start < clause.start), default=0)
        places = (at for at in self.sentence.positions_of("goods") if min(start, clause.start) <= at < clause.stop)
        return any(goods_at(self.sentence, at) for at in places)

    def variants(self, parts: Iterable[Part], where: int | range) -> list[Part]:
        """The parts whose options best fit these words, or else the sentence, the one before or the question."""
        sentence, where = self.sentence, self.sentence.clause(where) if isinstance(where, int) else where
        said = [options_said(sentence, where), options_said(sentence, range(where.stop))]
        said += [options_said(each) for each in (sentence, self.thread.last, self.evidence.question) if each]
        closeness = {part: [len(option_keys(part) & keys) for keys in said] for part in parts}
        best = max(closeness.values(), default=None)
        return [part for part, each in closeness.items() if each == best]

    def subjects(self, position: int) -> Sequence[Record]:
        """The records that are spoken of here. What is said has to be true of one of them."""
        checkpoint()
        clause, every = self.sentence.clause(position), list(self.evidence.records.values())
        if within := [record for at, record in self.references if at in clause]:
            return within
        if len(every) < 2 or self.sentence.has("some", within=clause):
            return every
        if self.references:
            return [record for at, record in self.references if at < position][-1:] or [
                *self.thread.records,
                *(r for _, r in self.references),
            ]
        parts, focus = self.parts_at(position), list(self.evidence.focus.values())
        for records in (self.thread.records, focus, every) if parts else ():
            if holding := [r for r in records if any(parts.intersection(each.parts) for each in with_details([r]))]:
                return holding
        return self.thread.records or focus

    def facets(self, position: int) -> list[Record]:
        """The subjects with their details, but not the parcels that hold other items than those spoken of."""
        facets = with_details(self.subjects(position))
        if not any(each.parts and not each.key for each in facets):
            return facets
        is_an_answer = not (
            self.mentions
            or self.thread.last
            or self.sentence.has("some", "whole")
            or self.sentence.has("negation", within=0)
        )
        named = {part.name for part in self.parts_at(position) or (self.asked_about if is_an_answer else ())}
        holding = [each for each in facets if named & {part.name for part in each.parts}]
        return [each for each in facets if not (holding and each.parts) or each.key or each in holding]

    def states(self, position: int) -> set[str]:
        return {*self.evidence.states}.union(*(each.states for each in self.facets(position)))

    def labels(self, table: str, value: Value, reach_after: int = 3) -> list[Hit]:
        """The hits that say what a value is: the last before it in its clause, or else the first just after it."""
        sentence, clause, alike = self.sentence, self.sentence.clause(value.start), self.of_kind(value.kind)
        if sentence.word(clause.start) in (":", "(") and value.start - clause.start < 5:
            lead_in = sentence.clause(max(clause.start - 1, 0))
            if not any(other.start in lead_in for other in alike):
                clause = range(lead_in.start, clause.stop)
        first = max([clause.start, *(other.end for other in alike if other.end <= value.start)])
        last = min(
            [clause.stop, value.end + reach_after, *(other.start for other in alike if other.start >= value.end)]
        )
        last = value.end if sentence.has("range", within=value.end) and alike[1:] else last
        before = [hit for hit in sentence.longest_hits(table) if first <= hit.start < value.start]
        last = next(
            (
                at
                for at in range(value.end, last)
                if sentence.has("condition", "relative", "negation", "including", within=at)
                or "free" in sentence.terms[at]
            ),
            last,
        )
        after = [hit for hit in sentence.longest_hits(table) if value.end <= hit.start < last]
        after = [
            hit for hit in after if table != "amounts" or "free" not in sentence.terms_in(range(hit.end, hit.end + 1))
        ]
        return [hit for hit in before if hit.end == before[-1].end] or [
            hit for hit in after if hit.start == after[0].start
        ]

    def is_first(self, value: Value) -> bool:
        """Whether no value of its kind came before it, so that it may be the answer to the question."""
        return value.kind not in self.thread.about and value is self.of_kind(value.kind)[0]

    def was_said(self, value: Value) -> bool:
        said = (
            self.evidence.said.of_kind("date") if value.days else self.evidence.said.of_kind(*self.evidence.said.values)
        )
        days = [near for other in said for day in other.days if (near := day.near(self.today))]
        is_the_day = any(reading.fits(day, self.today) for reading in value.days for day in days)
        return is_the_day or any(other.numbers & value.numbers or other.days == value.days != () for other in said)

    def may_repeat(self, value: Value) -> bool:
        """Whether it is the customer's own figure, and the sentence does not confirm it as the record's."""
        is_loose = self.sentence.is_question or self.sentence.has(
            "negation", "contrast", "modal", "condition", "reported"
        )
        return (is_loose or not self.evidence.records or len(self.of_kind(value.kind)) > 1) and self.was_said(value)

    def is_supposed(self, position: int) -> bool:
        """Whether what stands here is asked, supposed or given as an example."""
        sentence, start = self.sentence, self.sentence.clause(position).start
        is_example = sentence.has("example", within=range(sentence.stretch(position).start, position))
        deadline = [hit.start for hit in sentence.hits.get("dates", ()) if position - 5 <= hit.start < position]
        is_conditional = sentence.has("condition", within=range(start, min([position - 2, *deadline])))
        return sentence.is_question or is_example or is_conditional

    def is_hedged(self, position: int) -> bool:
        return self.sentence.is_denied(position) or self.is_supposed(position)

    def is_set_aside(self, value: Value) -> bool:
        """Whether the value is named only to be denied, as in "158, not 185"."""
        before = range(max(self.sentence.clause(value.start).start, value.start - 3), value.start)
        return self.sentence.has("negation", "contrast", within=before)

    def summary(self, position: int) -> Wording:
        subjects = self.subjects(position)
        return subjects[0].summary if len(subjects) == 1 else ""

    def truth(self, wrong: Value | Hit, role: str, values: Set[object]) -> Wording:
        """The sentence that gives the true value, if there is one record, one such value and a text for its role."""
        subjects = self.subjects(wrong.start)
        if len(subjects) == len(values) == 1 and f"facts.{role}" in catalogues()["en"]:
            return Text(f"facts.{role}", order=subjects[0].key, value=min(values, key=str))
        return self.summary(wrong.start)
