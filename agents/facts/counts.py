"""Checks of how many there are of something."""

import re
from collections.abc import Iterator
from itertools import combinations

from agents.facts.reading import Mention, Reading
from agents.facts.records import Fault, Record, with_details

_DIGITS = re.compile(r"(?<![\w#.,:/-])([x×] ?)?(\d{1,3})( ?[x×](?![a-z]))?(?![a-z0-9%/-]|[.,:]\d)", re.ASCII)


def counts(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each quantity in the sentence that differs from the tools' results."""
    if not reading.evidence.records:
        return
    sentence = reading.sentence
    for start, end, number, form in _numbers(reading):
        counted = _counted(reading, start, end, form)
        if counted is None:
            continue
        what, allowed = counted
        if not allowed or number in allowed or sentence.is_denied(start, end) or sentence.is_supposed(start):
            continue
        said = number in reading.evidence.said.numbers
        if said and sentence.is_quoted(start, end):
            continue
        is_some = number < max(allowed) and not form and not sentence.precedes("listing", start)
        if is_some and (
            number == 1 and sentence.before(start).strip() or reading.wording.says("subset", sentence.text)
        ):
            continue
        if not form and sentence.precedes("modal", start) and not sentence.precedes("listing", start):
            continue
        yield Fault(
            "count", f"It says {number} of {what}, and the results have {' or '.join(map(str, sorted(allowed)))}."
        )


def _numbers(reading: Reading) -> Iterator[tuple[int, int, int, str]]:
    """Yield each number's start, end, value and form.

    The form is `times`, as in "2 × lamp"; `suffix`, as in "lamp × 2"; or empty.
    """
    sentence, text = reading.sentence, reading.values.rest
    for found in _DIGITS.finditer(text):
        if re.search(r"\d ?[x×] ?$", text[max(0, found.start(2) - 4) : found.start(2)]):
            continue  # The price in "6 x 35".
        yield *found.span(), int(found[2]), "suffix" if found[1] else "times" if found[3] else ""
    numbers, covered = reading.wording.numbers, 0
    for word in sentence.words:
        if (number := numbers.get(word[0])) is None or word.start() < covered:
            continue
        start, covered = word.span()
        if (unit := re.match(r"[ -](\w+)", text[covered:])) and (second := numbers.get(unit[1])):
            if second >= 12 or number >= 20:
                number, covered = number * second if second >= 12 else number + second, covered + unit.end()
        if reading.wording.says("counted_already", text[max(0, start - 10) : covered]):
            continue
        if reading.wording.says("half", text[max(0, start - 8) : start]):
            number //= 2
        if not text.startswith(("-", "¤"), covered) and text[start] != "¤":
            yield start, covered, number, ""


def _counted(reading: Reading, start: int, end: int, form: str) -> tuple[str, set[int]] | None:
    """What the number counts and the values that would be correct, or `None` if it is not a count."""
    sentence, text = reading.sentence, reading.values.rest
    subjects = reading.subjects(start)
    earlier = next((mention for mention in reversed(reading.mentions) if mention.end <= start), None)
    later = next((mention for mention in reading.mentions if mention.start >= end), None)
    is_unit = sentence.follows("unit", end) and not (later and later.start == end + 1)
    if sentence.follows("days_left", end):
        return "days left", _days_left(reading, subjects)
    if is_unit or sentence.precedes("not_a_count", start) or _is_in_a_name(reading, start, end):
        return None
    is_adjacent = later and reading.wording.grammar["count_gap"].fullmatch(text, end, later.start)
    trails = earlier and re.fullmatch(r"[^,;.]{0,14}[ (:–—-]*", text[earlier.end : start])
    is_labelled = reading.wording.says("quantity_role", text[:start])
    if is_labelled and later and not earlier:
        return _of_part(later)
    if earlier and (is_labelled or form == "suffix" and not (is_adjacent and not trails)):
        return _of_part(earlier)
    if later and is_adjacent:
        if reading.wording.says("one_in_pairs", sentence.text[start : later.end]):
            return None
        return _of_part(later)
    for noun, pattern in reading.wording.count_nouns.items():
        if (found := pattern.search(text, end, end + 40)) and reading.wording.grammar["count_gap"].fullmatch(
            text, end, found.start()
        ):
            if noun == "parts" and reading.wording.says("kinds", text[end : found.end()]):
                return "kinds", {len(record.parts) for record in subjects if record.parts}
            return noun, _totals(reading, noun, subjects) | (_quantities(subjects) if _names_part(reading) else set())
    stands_alone = sentence.follows("count_ends", end) or form == "times"
    if earlier and stands_alone and re.fullmatch(r" ?[(:–—-] ?", text[earlier.end : start]):
        return _of_part(earlier)
    is_bare = stands_alone and (
        form or reading.wording.says("opens", text[:start]) or sentence.precedes("before_bare_count", start)
    )
    if is_labelled or is_bare or sentence.follows("container", end):
        if len(asked := reading.asked_about) == 1 and not reading.mentions:
            return _of_part(Mention(0, 0, asked))
        return "an item", _quantities(subjects) | _totals(reading, "parts", subjects) | {
            *reading.evidence.counts.values()
        }
    if not reading.wording.says("own_language", text):
        # The nouns cannot be read, but beside a true quantity a number is likely to be one too.
        others = [int(found[2]) for found in _DIGITS.finditer(text) if found.start() != start]
        if _quantities(subjects).intersection(others):
            return "an item", _quantities(subjects) | _totals(reading, "parts", subjects)
    return None


def _days_left(reading: Reading, records: list[Record]) -> set[int]:
    """The days until each of the records' dates, with and without today, if one of them is a deadline."""
    dates = [pair for record in with_details(records) for pair in record.dates.items()]
    if not any(role == "deadline" for role, _ in dates):
        return set()
    return {max((day - reading.today).days + extra, 0) for _, day in dates for extra in (0, 1)}


def _is_in_a_name(reading: Reading, start: int, end: int) -> bool:
    """Whether the number is part of a name or an address, as in "Set of 4 Coasters" or "12 Mill Lane"."""
    before, after = reading.sentence.text[:start].split()[-1:], reading.sentence.text[end:].split()[:1]
    number = reading.sentence.text[start:end]
    pairs = [f"{word} {number}" for word in before] + [f"{number} {word.strip('.,s')}" for word in after]
    names = [part.name.lower() for record in reading.evidence.records.values() for part in record.parts]
    records = with_details(reading.evidence.records.values())
    names += [text.lower() for record in records for text in record.codes.values()]
    return any(pair in name for pair in pairs for name in names)


def _of_part(mention: Mention) -> tuple[str, set[int]]:
    quantities = [part.quantity for part in mention.parts]
    # A name like "Socks (3-pack)" can be counted either way.
    inner = {int(size) * part.quantity for part in mention.parts for size in re.findall(r"\b\d{1,2}\b", part.name)}
    shares = {share for part in mention.parts for share in part.shares}
    return min(part.name for part in mention.parts), {*quantities, sum(quantities), *inner, *shares}


def _names_part(reading: Reading) -> bool:
    return bool(reading.mentions) or reading.wording.says("subset", reading.sentence.text)


def _quantities(records: list[Record]) -> set[int]:
    return {count for record in records for part in record.parts for count in (part.quantity, *part.shares)}


def _totals(reading: Reading, noun: str, records: list[Record]) -> set[int]:
    if noun != "parts":
        count = reading.evidence.counts.get(noun)
        is_subset = count and not reading.wording.says("whole_count", reading.sentence.text)
        return set() if count is None else set(range(count + 1)) if is_subset else {count}
    sizes = [(len(record.parts), sum(part.quantity for part in record.parts)) for record in records if record.parts]
    pairs = {first[1] + second[1] for first, second in combinations(sizes[:20], 2)}
    pairs |= {sum(part.quantity for part in each.parts) for each in with_details(records) if each.parts}
    return {size for both in sizes for size in both} | pairs | ({sum(units for _, units in sizes)} if sizes else set())
