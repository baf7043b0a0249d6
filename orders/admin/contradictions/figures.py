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

_SENTENCE_END = re.compile(r"(?<!\bca)[.!;]\s+|\n\s*\n|\n(?=\s*(?:[-*+#|>]|\d+\.|[A-Z]))|(?<=\?)\s")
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
    period: re.Pattern[str]
    numbers: dict[str, int]


@functools.cache
def _words_of(language: str) -> Words:
    data = tomllib.loads((Path(__file__).with_name("words") / f"{language}.toml").read_text(encoding="utf-8"))
    numbers = data.pop("numbers")
    units = "|".join(f"(?P<{unit}>{'|'.join(data.pop(unit))})" for unit in _DAYS_IN)
    period = re.compile(rf"{_NOT_IN_A_RANGE}(?P<count>\d{{1,3}}|{'|'.join(numbers)})\)?[ -](?:{units})\b")
    clause_end = re.compile(rf", (?:{'|'.join(data.pop('and'))}) ")
    patterns = {name: re.compile(rf"\b(?:{'|'.join(entries)})") for name, entries in data.items()}
    return Words(**patterns, clause_end=clause_end, period=period, numbers=numbers)


def figures_in(text: str, language: str) -> list[Figure]:
    """The figures in a text. If its language is not known, each is tried."""
    lexicons = [_words_of(code) for code in LANGUAGES if language in ("", code)]
    found: list[Figure] = []
    for piece in _SENTENCE_END.split(_MARKUP.sub("", text)) if lexicons else ():
        sentence = " ".join(piece.lower().replace("’", "'").split())
        if len(sentence) > LONGEST_SENTENCE or sentence.endswith("?"):
            continue
        for words in lexicons:
            if _topics(sentence, words, "days") or words.restocking.search(sentence):
                found += _in_sentence(sentence, words)
    return list(dict.fromkeys(found))


def _in_sentence(sentence: str, words: Words) -> Iterator[Figure]:
    if not words.exception.search(sentence):
        for clause in words.clause_end.split(sentence):
            yield from _periods(clause, words)
            if not words.other_amount.search(_without_periods(clause, words)):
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


def _periods(clause: str, words: Words) -> Iterator[Figure]:
    rules = _topics(clause, words, "days")
    if not rules or not words.deadline.search(clause) or words.other_period.search(clause):
        return
    for period in words.period.finditer(clause):
        # "Return it within 30 days for a refund" is a deadline, and "we refund a return within 5 days" is not.
        if not words.refund.search(clause, 0, period.start()):
            count = words.numbers.get(period["count"]) or int(period["count"])
            least, most = next(days for unit, days in _DAYS_IN.items() if period[unit])
            yield Figure(rules, count * least, count * most, period[0])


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
