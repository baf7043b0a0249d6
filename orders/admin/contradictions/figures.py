"""Reads the days and fees that a text gives for returns and exchanges.

A false alarm teaches an owner to ignore alarms, so a sentence that may be about anything else is passed over.
"""

import functools
import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

LANGUAGES = ("en", "de", "fr", "es", "it", "nl")
LONGEST_SENTENCE = 400
USUAL_LEAST_DAYS = 14
"""Few shops allow less for a return, and few waits for a parcel or a refund are longer."""
LONGEST_SLOGAN = 6
"""In words, as in "100 days of free returns"."""

_SENTENCE_END = re.compile(r"(?<!\bca)[.!;]\s+|\n\s*\n|\n(?=\s*(?:[-*+#|>]|\d+\.|[A-Z]))|(?<=\?)\s")
_HEADING = re.compile(r"^(?P<marks>#{1,6}) (?P<text>.*)", re.MULTILINE)
_MARKUP = re.compile(r"[*_`]|\]\([^)\s]{0,500}\)")
_NOT_IN_A_RANGE = r"(?<![\w.,])(?<!\d[-–])(?<!\d [-–aà] )(?<!\d to )(?<!\d bis )(?<!\d tot )"
_CURRENCY = r"[$€£]|(?<![a-z])(?:usd|eur|gbp|chf|cad|aud|euros?|dollars?|pounds?)(?![a-z])"
_NUMBER = r"\d{1,3}(?:[.,]\d\d?)?(?![.,]?\d)"
_AMOUNT = re.compile(rf"({_CURRENCY}) ?({_NUMBER})|{_NOT_IN_A_RANGE}({_NUMBER}) ?({_CURRENCY})")
_PERCENT = re.compile(rf"{_NOT_IN_A_RANGE}({_NUMBER}) ?(?:%|percent|prozent|procent)")
_CURRENCY_CODES = {"€": "EUR", "euro": "EUR", "£": "GBP", "pound": "GBP", "$": "", "dollar": ""}
_DAYS_IN = {"day": (1, 1), "week": (7, 7), "month": (28, 31)}


class Figure(NamedTuple):
    rules: tuple[str, ...]
    """The fields of the shop's rules that it may be about."""
    least: Decimal | int
    most: Decimal | int
    """A month has no one length."""
    written: str
    currency: str = ""


class Words(NamedTuple):
    """One language's expressions, from its file in `words`."""

    returns: re.Pattern[str]
    exchanges: re.Pattern[str]
    restocking: re.Pattern[str]
    deadline: re.Pattern[str]
    """Grants or demands, and so makes a period the time that a customer has. "Within" alone is said of any wait."""
    start: re.Pattern[str]
    """Counts a period from the purchase or its delivery."""
    limit: re.Pattern[str]
    other_period: re.Pattern[str]
    """Makes it something else, such as the time that a refund takes."""
    refund: re.Pattern[str]
    fee: re.Pattern[str]
    free: re.Pattern[str]
    negation: re.Pattern[str]
    other_amount: re.Pattern[str]
    """Makes an amount a threshold, an estimate, what a carrier charges, or the price of the first delivery."""
    exception: re.Pattern[str]
    """Marks a special case, which the rules do not cover."""
    clause_end: re.Pattern[str]
    conjunction: re.Pattern[str]
    period: re.Pattern[str]
    numbers: dict[str, int]


@functools.cache
def _words_of(language: str) -> Words:
    data = tomllib.loads((Path(__file__).with_name("words") / f"{language}.toml").read_text(encoding="utf-8"))
    numbers = data.pop("numbers")
    units = "|".join(f"(?P<{unit}>{'|'.join(data.pop(unit))})" for unit in _DAYS_IN)
    period = re.compile(rf"{_NOT_IN_A_RANGE}(?P<count>\d{{1,3}}|{'|'.join(numbers)})\)?[ -](?:{units})\b")
    joining = "|".join(data.pop("and"))
    clause_end, conjunction = re.compile(f", (?:{joining}) "), re.compile(f"[,&/]| (?:{joining}) ")
    patterns = {name: re.compile(rf"\b(?:{'|'.join(entries)})") for name, entries in data.items()}
    return Words(**patterns, clause_end=clause_end, conjunction=conjunction, period=period, numbers=numbers)


def figures_in(text: str, language: str, title: str = "") -> list[Figure]:
    """The figures in a text. If its language is not known, each is tried."""
    lexicons = [_words_of(code) for code in LANGUAGES if language in ("", code)]
    found: list[Figure] = []
    for headings, sentence in _sentences(text, title) if lexicons else ():
        for words in lexicons:
            has_topic = _topics(sentence, words, "days") or words.restocking.search(sentence)
            heading = "" if has_topic else _heading_with_a_topic(headings[-1], words)
            if (has_topic or heading) and not any(map(words.exception.search, [*headings, sentence])):
                found += _in_sentence(sentence, heading, words)
    return list(dict.fromkeys(found))


def _sentences(text: str, title: str) -> Iterator[tuple[list[str], str]]:
    """Each statement, with the headings above it. A question heads the sentence that answers it."""
    parts = _HEADING.split(_MARKUP.sub("", text))
    headings: list[str] = []
    for marks, heading, section in zip(["", *parts[1::3]], [title, *parts[2::3]], parts[::3], strict=True):
        headings = [*(headings + [""] * len(marks))[: len(marks)], _plain(heading)[:LONGEST_SENTENCE]]
        question = ""
        for sentence in filter(None, map(_plain, [heading if marks else "", *_SENTENCE_END.split(section)])):
            if len(sentence) <= LONGEST_SENTENCE and not sentence.endswith("?"):
                yield [*headings, question] if question else headings, sentence
            question = sentence[-LONGEST_SENTENCE:] if sentence.endswith("?") else ""


def _heading_with_a_topic(heading: str, words: Words) -> str:
    """Under "Shipping and returns", a sentence may be about either, so such a heading lends it no topic."""
    parts = words.conjunction.split(heading)
    is_alone = all(_topics(part, words, "days") or words.refund.search(part) for part in parts)
    return heading if is_alone and _topics(heading, words, "days") else ""


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def _in_sentence(sentence: str, heading: str, words: Words) -> Iterator[Figure]:
    """`heading` is given if the sentence names no topic of its own."""
    for clause in words.clause_end.split(sentence):
        yield from _periods(clause, heading, words)
        if not heading and not words.other_amount.search(_without_periods(clause, words)):
            yield from _fees(clause, words)


def _without_periods(clause: str, words: Words) -> str:
    """In "up to 30 days", the "up to" says nothing of a fee."""
    for period in reversed(list(words.period.finditer(clause))):
        before = clause[: period.start()].rsplit(" ", 3)[0]
        clause = before + clause[period.end() :]
    return clause


def _topics(clause: str, words: Words, ending: str) -> tuple[str, ...]:
    named = {"return": words.returns, "exchange": words.exchanges}
    return tuple(f"{topic}_{ending}" for topic, pattern in named.items() if pattern.search(clause))


def _periods(clause: str, heading: str, words: Words) -> Iterator[Figure]:
    rules = _topics(heading or clause, words, "days")
    if not rules or words.other_period.search(f"{heading} {clause}"):
        return
    for period in words.period.finditer(clause):
        count = words.numbers.get(period["count"]) or int(period["count"])
        least, most = (count * days for days in next(span for unit, span in _DAYS_IN.items() if period[unit]))
        # "Return it within 30 days for a refund" is a deadline, and "we refund a return within 14 days" is not.
        is_a_wait = words.refund.search(clause, 0, period.start()) and (heading or least <= USUAL_LEAST_DAYS)
        if not is_a_wait and _is_a_deadline(period, least, heading, words):
            yield Figure(rules, least, most, period[0])


def _is_a_deadline(period: re.Match[str], days: int, heading: str, words: Words) -> bool:
    """A period's length is evidence too: the less it is like a time for returns, the more the words must say."""
    clause = period.string
    is_granted, has_start, is_a_limit = (bool(cue.search(clause)) for cue in (words.deadline, words.start, words.limit))
    if days < USUAL_LEAST_DAYS:
        return is_granted and (has_start or is_a_limit) and not heading
    if is_granted or has_start:
        return True
    if heading:
        return heading.endswith("?") and len(clause[: period.start()].split()) <= 2  # It opens the answer.
    return days > USUAL_LEAST_DAYS and bool(period["day"]) and (is_a_limit or len(clause.split()) <= LONGEST_SLOGAN)


def _fees(clause: str, words: Words) -> Iterator[Figure]:
    if words.restocking.search(clause):
        for percent in _PERCENT.finditer(clause):
            yield Figure(("restocking_percent",), _decimal(percent[1]), _decimal(percent[1]), percent[0])
        return
    amounts = list(_AMOUNT.finditer(clause))
    if free := words.free.search(clause):
        if not amounts and not words.negation.search(clause) and (rules := _topics(free[0], words, "fee")):
            yield Figure(rules, 0, 0, free[0] + re.split(r"\W", clause[free.end() :])[0])
    elif words.fee.search(clause) and (rules := _topics(clause, words, "fee")):
        for amount in amounts:
            value, sign = _decimal(amount[2] or amount[3]), (amount[1] or amount[4]).removesuffix("s")
            yield Figure(rules, value, value, amount[0].upper(), _CURRENCY_CODES.get(sign, sign.upper()))


def _decimal(written: str) -> Decimal:
    return Decimal(written.replace(",", "."))
