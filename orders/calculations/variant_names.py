"""Tells from its name and options which variant an ordered item is, as for Shopify's "Rain Shell - Blue / M"."""

import functools
import re
from collections import Counter
from enum import IntEnum

from orders.calculations.matching import folded
from orders.data import ItemData

MOST_NAME_PARTS = 8

_BEFORE_OPTIONS = re.compile(r" [-–—/|] | ?\(|, ")
_WORD = re.compile(r"[^\W_]+|\+")


class Fit(IntEnum):
    NONE = 0
    SAME_VALUES = 1
    """It has the options' values, but in another order or under other names. Jeans in 32/34 fit 34/32 like this."""
    EXACT = 2


def product_names(item: ItemData) -> list[str]:
    """The names that the item's product may have."""
    name = " ".join(item.name.split())
    return [name, *(name[: separator.start()] for separator in _BEFORE_OPTIONS.finditer(name))][:MOST_NAME_PARTS]


def fit(item: ItemData, product_name: str, options: dict[str, str]) -> Fit:
    name, start = _words(item.name), _words(product_name)
    in_name, values = name[len(start) :], _words(" ".join(options.values()))
    if name[: len(start)] != start or not set(in_name) <= set(values):
        return Fit.NONE
    given, needed = _in_words(item.options or {}), _in_words(options)
    if in_name == values or needed.items() <= given.items():
        return Fit.EXACT
    if sorted(in_name) == sorted(values) or Counter(needed.values()) <= Counter(given.values()):
        return Fit.SAME_VALUES
    return Fit.NONE


def _in_words(options: dict[str, str]) -> dict[tuple[str, ...], tuple[str, ...]]:
    return {_words(name): _words(value) for name, value in options.items()}


@functools.lru_cache(1024)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(folded(text)))
