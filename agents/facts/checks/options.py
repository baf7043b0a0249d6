"""Checks that a colour, a material or a size that is said of an item is one that it has."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import all_keys, goods_of, option_keys, options_said
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import Terms, of_kind, with_broader
from agents.facts.reading.sentences import Sentence
from chatsite.lib.offload import checkpoint

_SIZES = {"XXS", "XS", "XL", "XXL", "XXXL"}
_SCALES = ("eu", "uk", "us")
_MADE_OF = ("in", "en", "of", "de", "di", "aus", "van")
_ADJECTIVES_FIRST = ("en", "de", "nl")


def options(scope: Scope) -> Iterator[Fault]:
    for at, keys in (*_qualities(scope), *_sizes(scope)) if scope.evidence.parts else ():
        checkpoint()
        if not (_is_the_items(scope, at, keys) or scope.is_hedged(at) or _has_other_ground(scope, at, keys)):
            yield Fault("item", f"No result has “{scope.sentence.written[at]}” for this item.")


def _is_the_items(scope: Scope, at: int, keys: Terms) -> bool:
    sentence, parts = scope.sentence, scope.parts_at(at) or scope.evidence.parts
    if not scope.mentions and not all(map(goods_of, scope.evidence.parts)):
        parts = scope.evidence.parts  # It may have moved on to an item whose name is not understood.
    own, word = set[str]().union(*map(all_keys, parts)), sentence.words[at]
    is_a_material = "materials" in sentence.meanings[at].kinds  # It may be all that another item is called: "un polar".
    is_in_a_name = is_a_material and any(keys & all_keys(part) - option_keys(part) for part in scope.evidence.ordered)
    if keys & own or is_in_a_name or len(word) > 3 and any(word in part.name.lower() for part in parts):
        return True
    if sentence.lexicon.language == "en":
        return False
    # A translation may be a near colour, one that the dictionary lacks, or a gloss: "bleu (Ocean)".
    is_unknown = of_kind(keys, "colours") and not of_kind(own, "colours") and any(part.options for part in parts)
    is_glossed = sentence.word(at + 1) in ("de", "di", "(")
    return bool(of_kind(with_broader(keys), "colours") & own or is_unknown) or is_glossed


def _has_other_ground(scope: Scope, at: int, keys: Terms) -> bool:
    """Whether it is a colour of no item, is in the prose or a request, or is the customer's wish."""
    sentence, evidence = scope.sentence, scope.evidence
    is_asked_for = evidence.question.terms_in() & {"colour", "material"}
    is_of_an_item = scope.parts_at(at) or scope.asked_about or scope.is_listing or evidence.on_sale or is_asked_for
    if sentence.meanings[at].main and not is_of_an_item or any(prose.has_any(keys) for prose in evidence.prose[1:]):
        return True
    if "request" in scope.states(at) and evidence.labels.has_any(keys):
        return True
    are_known = any(part.options for part in scope.parts_at(at) or evidence.parts)
    is_a_wish = sentence.has("modal") or "subjects" in sentence.hits or not are_known
    return is_a_wish and evidence.said.has_any(keys)


def _qualities(scope: Scope) -> Iterator[tuple[int, Terms]]:
    """A word that has other senses, such as "light" or "down", counts only beside an item's name."""
    sentence = scope.sentence
    inside_names = [each.end for each in scope.mentions if _is_inside_a_name(scope, each.end)]
    # As in "the lamp in walnut".
    finishes = [
        at + 1
        for at, word in enumerate(sentence.words[:-1])
        if word == "in" and any(0 <= at - each.end < 2 for each in scope.mentions)
    ]
    yield from (
        (at, main)
        for at in finishes
        if of_kind(with_broader(main := sentence.meanings[at].main), "colours", "materials") - main
    )
    for at in sentence.positions_of("colours", "materials") + inside_names:
        has_other_senses = sentence.meanings[at].kinds & {"general", "matters"}
        if (not has_other_senses or _is_by_a_name(scope, at)) and not _is_something_else(sentence, at):
            yield at, sentence.meanings[at].every


def _is_by_a_name(scope: Scope, at: int) -> bool:
    is_beside = any(each.start - 1 <= at <= each.end for each in scope.mentions)
    if scope.sentence.written[at].istitle():
        return is_beside or at > 0
    return is_beside and scope.sentence.lexicon.language in _ADJECTIVES_FIRST


def _is_something_else(sentence: Sentence, at: int) -> bool:
    """Such as part of a code, a product ("a vinyl") or a comparison ("than metal")."""
    word = sentence.written[at]
    is_in_a_code = word.isupper() and (f"-{word}" in sentence.text or f"{word}-" in sentence.text)
    is_a_noun = sentence.meanings[at].kinds >= {"goods", "materials"} and sentence.word(at - 1) not in _MADE_OF
    return is_in_a_code or is_a_noun or at in sentence.listed or sentence.has("relative", within=at - 1)


def _is_inside_a_name(scope: Scope, at: int) -> bool:
    """Whether a word with a capital takes the place of one in an item's name: "Heathland Salmon Kibble"."""
    sentence, around = scope.sentence, scope.sentence.written[at - 1 : at + 2]
    if len(around) < 3 or not all(map(str.istitle, around)) or sentence.lexicon.language == "de":
        return False
    is_named = any(each.start <= at < each.end for each in scope.mentions)
    return bool(sentence.meanings[at].main) and not is_named and scope.evidence.lacks_word(sentence.words[at])


def _sizes(scope: Scope) -> Iterator[tuple[int, Terms]]:
    sentence = scope.sentence
    if sentence.has("size") or not _SIZES.isdisjoint(sentence.written):
        for at, word in enumerate(sentence.written):
            follows_size = sentence.has("size", within=at - 1 - (sentence.word(at - 1) in _SCALES))
            is_one = word[0].isdecimal() or word.isupper() and sentence.words[at] not in _SCALES
            if word in _SIZES or follows_size and is_one:
                yield at, frozenset(options_said(sentence, range(at, at + 1)))
    if sentence.has("arithmetic", "whole", "each") or "amounts" in sentence.hits:
        return
    for value in scope.of_kind("number"):  # As in "1000 pieces" and "UK 7".
        sizes = {
            tuple(text.lower().split()) for part in scope.evidence.parts for text in part.options if " " in text.strip()
        }
        units = {size[-1] for size in sizes if size[0][0].isdecimal()}
        scales = {size[0] for size in sizes if size[1][0].isdecimal()}
        if (sentence.word(value.end) in units or sentence.word(value.start - 1) in scales) and not scope.was_said(
            value
        ):
            yield value.start, frozenset({value.text.replace(",", ".")})
