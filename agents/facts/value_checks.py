"""Checks a sentence's identifiers, names and dates.

They work in any language, and better with a phrase file.
"""

import re
from collections.abc import Iterator
from datetime import date

from agents.facts.evidence import names_in, passages
from agents.facts.reading import Reading
from agents.facts.records import Fault, Record, with_details
from agents.facts.sentence import Sentence
from agents.facts.values import Code, Date, code_of
from chatsite.lib.offload import checkpoint


def identifiers(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each order number or other code that no result has, or that belongs to another record."""
    sentence, evidence = reading.sentence, reading.evidence
    named = dict(reading.references)
    for code in reading.values.codes:
        if (record := named.get(code)) and record.key or not (record or _looks_like_code(reading, code)):
            continue
        written, subjects = sentence.cased[code.start : code.end], reading.subjects(code.start)
        if not record and reading.is_established(code):
            owners = [each for each in evidence.records.values() if code.value in map(code_of, _codes([each]))]
            if owners and not any(owner in subjects for owner in owners):
                yield Fault("identifier", f"{written} belongs to {owners[0].key}.")
            continue
        if sentence.is_example(code.start):
            continue
        if code.value in evidence.said.codes or re.sub(r"^\D+", "", code.value) in evidence.said.codes:
            # The customer's own reference may be repeated, but not passed off as one of a record's codes.
            claimed = not record and (bool(subjects) or reading.wording.says("code_role", sentence.text))
            corrected = any(map(reading.is_established, (c for c in reading.values.codes if len(c.value) > 7)))
            if not claimed or corrected or reading.is_excused(code.start, code.end, said=True):
                continue
        yield Fault("identifier", f"{written} is in no tool result.")


def _codes(records: list[Record]) -> list[str]:
    return [text for record in with_details(records) for text in record.codes.values()]


def _names(records: list[Record], kind: str) -> list[str]:
    return [record.names[kind] for record in with_details(records) if kind in record.names]


def _looks_like_code(reading: Reading, code: Code) -> bool:
    sentence, digits = reading.sentence, sum(map(str.isdigit, code.value))
    if digits >= 4 and sentence.precedes("code_piece", code.start):
        return True
    if digits >= 4 and len(code.value) >= 6 and reading.wording.says("code_role", sentence.text[: code.start]):
        return True
    is_upper, has_records = sentence.cased[code.start : code.end].isupper(), bool(reading.evidence.records)
    if is_upper and has_records and digits >= 2 and len(code.value) >= 7:
        return True
    return digits >= 6 and len(code.value) >= 8 and (is_upper or code.value.isdigit() and has_records)


def names(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each proper name, such as a carrier's, that the evidence does not support."""
    sentence, evidence = reading.sentence, reading.evidence
    found = list(names_in(sentence))
    for kind, name, start, end in found:
        subjects = reading.subjects(start)
        actual = _names(subjects, kind)
        true = {known for text in actual for _, known, _, _ in names_in(Sentence(text, reading.wording))}
        if name in true or any(sentence.text[start:end] in text.lower().split(", ") for text in actual):
            continue
        said = name in evidence.said.names
        if reading.is_excused(start, end, said=said) or said and true & {other[1] for other in found}:
            continue
        is_general = not sentence.wording.says("definite", sentence.text) or not actual
        if any(name in prose.names for prose in evidence.stated) and is_general:
            continue
        if subjects or sentence.wording.says("definite", sentence.text):
            yield Fault(kind, f"The {kind} is {' or '.join(actual) or 'not known'}, not {name}.")
    if not sentence.cased.islower():
        for kind, start in _name_places(reading, bool(found)):
            if not any(begins - 12 <= start < ends for _, _, begins, ends in found):
                yield from _unlisted_name(reading, kind, start)


def _name_places(reading: Reading, has_listed_name: bool) -> Iterator[tuple[str, int]]:
    """Yield the kind and position of each place where a name is expected, such as after "shipped via"."""
    sentence, grammar = reading.sentence, reading.wording.grammar
    for rule, text in (("before_name", sentence.text), ("before_cased_name", sentence.cased)):
        yield from ((str(role.lastgroup), role.end()) for role in grammar[rule].finditer(text))
    asked = grammar["asks_name"].search(reading.evidence.question[-300:])
    if asked and not has_listed_name and reading.wording.says("own_language", sentence.text):
        for word in sentence.words:
            is_inside = word.start() > 1 and sentence.text[word.start() - 2].isalpha()
            if (
                is_inside
                and not sentence.precedes("greeting", word.start())
                or sentence.follows("after_name", word.end())
            ):
                yield str(asked.lastgroup), word.start()


def _unlisted_name(reading: Reading, kind: str, start: int) -> Iterator[Fault]:
    sentence, wording, evidence = reading.sentence, reading.wording, reading.evidence
    name = re.match(r"[A-Z][A-Za-z&]+(?![\w:-])", sentence.cased[start:])
    if not name or reading.values.rest[start] == "¤" or sentence.follows("not_a_name", start):
        return
    word, subjects = name[0].lower(), reading.subjects(start)
    if any(word in listed for listed in (wording.currencies, wording.months, wording.weekdays, wording.phrases)):
        return
    actual = _names(subjects, kind)
    parts = [part.name for record in subjects for part in record.parts]
    texts = passages(" ".join([*actual, *parts, *_codes(subjects), *evidence.prose, evidence.instructions]))
    known = any(map(re.compile(rf"\b{re.escape(word.removesuffix('s'))}", re.IGNORECASE).search, texts))
    if subjects and not known and not reading.is_excused(start, start + name.end(), said=word in evidence.question):
        yield Fault(kind, f"The {kind} is {' or '.join(actual) or 'not known'}, not {name[0]}.")


def dates(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each date that differs from the records' date of that kind."""
    sentence, evidence, found = reading.sentence, reading.evidence, reading.values.dates
    for index, stated in enumerate(found):
        subjects = reading.subjects(stated.start)
        roles = _date_roles(reading, stated, found[index - 1].end if index else 0)
        if not roles and not (stated.is_full and subjects):
            continue
        if not stated.is_full and (not subjects or sentence.precedes("generic", stated.start)):
            continue
        known = dict.fromkeys(pair for record in with_details(subjects) for pair in record.dates.items())
        allowed = [day for role, day in known if not roles or role in roles]
        is_today = _fits(stated, [reading.today])
        if _fits(stated, allowed) or not roles and is_today:
            continue
        # The instructions always give today's date, which shows nothing about a record.
        in_instructions, in_results = (each.has_day(stated) for each in evidence.stated)
        in_prose = in_results or in_instructions and not is_today
        if in_prose and stated.is_full and not (roles and allowed):
            continue
        said = evidence.said.has_day(stated)
        corrected = said and any(_fits(other, [day for _, day in known]) for other in found if other is not stated)
        is_plan = said and not roles and not reading.wording.says("agreement", sentence.text)
        is_plan = is_plan and (reading.wording.says("plan", sentence.text) or evidence.question_says("plan"))
        if corrected or is_plan or reading.is_excused(stated.start, stated.end, said=said):
            continue
        truth = "; ".join(f"{role} {day}" for role, day in known) or "no date"
        yield Fault("date", f"It says {sentence.cased[stated.start : stated.end]}, and the results have: {truth}.")


def _fits(stated: Date, days: list[date]) -> bool:
    checkpoint()
    return any(reading.fits(day) for reading in stated.readings for day in days)


def _date_roles(reading: Reading, stated: Date, floor: int) -> set[str]:
    """Every kind of date that the words around it could mean."""
    sentence, roles = reading.sentence, reading.wording.date_roles
    start = sentence.clause(stated.start)[0]
    before = sentence.text[max(start, floor) : stated.start]
    after = " ".join(re.split("[,;.!|]", sentence.text[stated.end :])[0].split()[:4])
    if len(before.split()) < 2 and start > floor and not (after or sentence.follows("aside_ends", stated.end)):
        before = sentence.text[
            max(sentence.clause(max(start - 3, 0))[0], floor) : stated.start
        ]  # "It came, on Monday".
    if sentence.precedes("span", stated.start) or not stated.is_full and len(before.split()) > 12:
        return set()
    found = {name for name, pattern in roles.items() if pattern.search(before)}
    return found and found | {name for name, pattern in roles.items() if pattern.search(after)}
