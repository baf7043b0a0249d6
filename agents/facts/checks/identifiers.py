"""Checks links, e-mail addresses, codes and phone numbers."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.values import Value, code_of

_LEAD = re.compile(r"^<?(?:mailto:|https?://)?(?:www\.)?", re.IGNORECASE)
_PREFILLED = re.compile(r"[?&](?:subject|body)=[^&]*")
# In these scripts, the sentence goes on after an address with no space between.
_RUNNING_ON = re.compile("[\u060c\u061b\u061f\u0e00-\u0eff\u2018-\u2026\u2e80-\ud7af\uff00-\uffef][^.@/]*$")


def links(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("link"):
        if not _is_known_address(scope, value.text):
            yield Fault("link", f"The address {value.text} is in no result.")


def _plain(address: str) -> str:
    host, slash, path = _LEAD.sub("", unquote(address.partition("#")[0])).rstrip("/>").partition("/")
    return host.lower() + slash + path


def _is_known_address(scope: Scope, address: str) -> bool:
    if address.startswith("tel:"):
        return _is_known_code(scope, code_of(address[4:]))
    if address.startswith("mailto:"):
        address = _PREFILLED.sub("", address)
    known = {_plain(form) for each in scope.evidence.addresses for form in (each, _RUNNING_ON.sub("", each))}
    hosts = {each.partition("/")[0].rpartition("@")[2] for each in known}
    if (plain := _plain(address)) in known | hosts | {""}:
        return True
    if "/" in plain:
        return any(plain.startswith(each) and _RUNNING_ON.match(plain, len(each)) for each in known if "/" in each)
    # The customer's e-mail address may be repeated. A link of theirs may not, since another could have planted it.
    is_mail = "@" in plain and "//" not in address
    return is_mail and any(plain == said.text.lower() for said in scope.evidence.said.of_kind("link"))


def codes(scope: Scope) -> Iterator[Fault]:
    sentence, named = scope.sentence, {at for at, _ in scope.references}
    for value in (*scope.of_kind("code"), *_short_codes(scope)):
        if value.start in named or sentence.has("example", within=range(value.start - 5, value.start)):
            continue
        code = code_of(value.text)
        own = {each.codes["tracking"] for each in scope.facets(value.start) if "tracking" in each.codes}
        every = {code_of(each.codes.get("tracking", "")) for each in with_details(scope.evidence.records.values())}
        truth = scope.truth(value, "tracking", own) if "tracking" in sentence.keys("kinds") else ""
        if code in map(code_of, own):
            continue
        if (code in every or _is_of_another_item(scope, code)) and not sentence.is_denied(value.start):
            yield Fault("code", f"{value.text} belongs to another parcel or item.", truth)
        elif not (_is_known_code(scope, code) or _is_only_quoted(scope, value, code)):
            yield Fault("code", f"{value.text} is in no result.", truth)


def _is_of_another_item(scope: Scope, code: str) -> bool:
    owners = {part.name for part in scope.evidence.parts if code_of(part.code) == code}
    named = {part.name for mention in scope.mentions for part in mention.parts}
    return bool(owners and named) and not owners & named


def _short_codes(scope: Scope) -> Iterator[Value]:
    """Codes that only their place shows to be one: "ending in 4417", "the code FRESHSTART"."""
    sentence = scope.sentence
    for value in scope.of_kind("number"):
        is_announced = "number" in sentence.keys("kinds", range(value.start - 3, value.start))
        if is_announced and len(value.text) == 4 and value.text.isdecimal():
            yield value
    capitals = [at for at, word in enumerate(sentence.written) if word.isupper() and len(word) > 5 and word.isalpha()]
    if capitals and (sentence.keys("kinds") & {"code", "valid"} or "code" in scope.evidence.question.keys("kinds")):
        yield from (Value("code", at, at + 1, sentence.written[at]) for at in capitals if not sentence.marks[at])


def _is_known_code(scope: Scope, code: str) -> bool:
    evidence, digits = scope.evidence, code.lstrip("0")
    for prose in (evidence.labels, *evidence.prose):
        # A phone number may leave out its country, and a code its beginning.
        is_an_ending = len(digits) > 3 and any(known.endswith(digits) for known in prose.codes)
        if is_an_ending or code in prose.codes or code.lower() in prose.words:
            return True
    return len(code) > 7 and any(code in code_of(address) for address in evidence.addresses)


def _is_only_quoted(scope: Scope, value: Value, code: str) -> bool:
    """The customer's own code may be repeated, but not confirmed as valid or as that of a record."""
    evidence, sentence = scope.evidence, scope.sentence
    theirs = [said for said in evidence.said.codes if len(said) > 3]
    if not (code.lower() in evidence.said.words or any(said.endswith(code) or code.endswith(said) for said in theirs)):
        return False
    is_beside_another = len(scope.of_kind("code")) > len(scope.references) + 1
    if is_beside_another or sentence.has("negation", "contrast", "modal", "reported", "courtesy"):
        return True
    if scope.is_supposed(value.start) or sentence.keys("topics") & {"request", "address"}:
        return True
    is_like_a_key = any(len(key) >= len(code) and key[-len(code)] == code[0] for key in evidence.records)
    numbers = (each.codes.get("tracking", "") for each in with_details(evidence.records.values()))
    is_like_a_key |= any(len(code_of(number)) == len(code) for number in numbers)
    is_asked_for = sentence.has("assent") or evidence.records and "tracking" in evidence.question.keys("kinds")
    return not (is_like_a_key or is_asked_for or sentence.keys("kinds") & {"valid", "tracking"})
