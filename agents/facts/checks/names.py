"""Checks proper names: carriers, places, streets, brands and products."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.sentences import Sentence


def carriers(scope: Scope) -> Iterator[Fault]:
    sentence, evidence = scope.sentence, scope.evidence
    for hit in sentence.longest_hits("carriers"):
        is_loose = sentence.has("reported", within=sentence.clause(hit.start)) or scope.is_hedged(hit.start)
        is_a_guess = sentence.has("modal", within=hit.start - 2) and sentence.has("common", within=hit.start - 1)
        if is_loose or is_a_guess or sentence.written[hit.start].islower():
            continue
        is_one_of_several = len(sentence.keys("carriers")) > 1 and not scope.mentions
        parcels = with_details(scope.subjects(hit.start)) if is_one_of_several else scope.facets(hit.start)
        own = {each.names["carrier"] for each in parcels if "carrier" in each.names}
        if hit.key in own or any(hit.key in Sentence(name, "en").keys("carriers") for name in own):
            continue
        is_of_their_parcel = own and not sentence.keys("subjects") & {"sending_back", "exchanging"}
        is_repeated = "request" in sentence.keys("topics") and hit.key in evidence.said.mentions
        if is_of_their_parcel or not (is_repeated or evidence.mentions(hit.key) or hit.key in evidence.labels.mentions):
            yield Fault("name", f"No result gives {hit.key} as its carrier.", scope.truth(hit, "carrier", own))


def other_names(scope: Scope) -> Iterator[Fault]:
    """A name that neither a word list nor the evidence has, or a street's wrong number."""
    sentence, evidence = scope.sentence, scope.evidence
    for at in sentence.capitalised:
        numbers = [value for value in scope.of_kind("number") if abs(value.start - at) < 4]
        is_street = bool(numbers) and _is_a_street(scope, at)
        is_an_items = any(each.start <= at < each.end for each in scope.mentions)
        if is_an_items or not (is_street or _stands_as_a_name(scope, at)) or scope.is_hedged(at):
            continue
        for word in (sentence.words[at], *(value.text for value in numbers if is_street)):
            is_told_by_its_capital = at or word[0].isdecimal() or not is_street
            if is_told_by_its_capital and evidence.lacks_word(word) and not _is_inflected(scope, word):
                yield Fault("name", f"No result has “{sentence.written[at] if word.isalpha() else word}” for this.")


def _is_a_street(scope: Scope, at: int) -> bool:
    """A word that the dictionary has, such as "Mill", must stand close to the word for a street."""
    sentence = scope.sentence
    reach = 0 if sentence.word(at - 1) == "," else 3 if sentence.meanings[at].kinds <= {"names"} else 2
    is_by_an_item = any(each.start - 1 <= at <= each.end for each in scope.mentions)
    return sentence.has("street", within=range(at - reach, at + 2)) and not is_by_an_item


def _is_inflected(scope: Scope, word: str) -> bool:
    """As "Panettoni" is of an item named Panettone."""
    return len(word) > 5 and any(known[:-1] == word[:-1] for known in scope.evidence.labels.words)


def _stands_as_a_name(scope: Scope, at: int) -> bool:
    """A capital tells nothing at the start of a sentence, in a heading, or of one German noun."""
    sentence, before = scope.sentence, scope.sentence.word(at - 1)
    if sentence.written[at][0].islower():
        return True  # As in "iDEAL".
    if at + 1 in sentence.capitalised and scope.evidence.parts and scope.is_listing:
        is_a_compound = f"{sentence.written[at]}-" in sentence.text
        may_be_one = (at > 0 or sentence.is_list_item) and not is_a_compound
        return may_be_one and scope.evidence.lacks_word(sentence.words[at + 1])
    # An article's Ghent is Gand in French.
    may_be_translated = sentence.lexicon.language != "en" and scope.evidence.has_prose_results and not scope.mentions
    may_be_translated |= sentence.lexicon.language != "en" and "colours" in sentence.meanings[at].kinds
    if sentence.lexicon.language == "de" or sentence.text.istitle() or may_be_translated:
        return False
    is_greeting = sentence.word(at + 1) in "!.," and (before == "," or at < 3) and not sentence.has("street")
    return (before.isalnum() or before == ",") and not is_greeting
