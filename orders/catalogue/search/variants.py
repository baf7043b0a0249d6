"""Which of a product's variants a query names, by their options or SKU."""

from typing import NamedTuple

from chatsite.lib.stems import stems_of
from orders.catalogue.reading import ListedProduct, ListedVariant
from orders.catalogue.search.postings import option_phrases
from orders.catalogue.search.queries import Query, Word, code_term, joined, product_words


class _Fit(NamedTuple):
    words: frozenset[int]
    """The places of the query's words that the option has."""
    extra: int
    """How many other words it has. For "blue", plain blue fits better than navy blue."""


def named_variants(product: ListedProduct, query: Query) -> tuple[list[ListedVariant], list[Word]]:
    """The variants that fit best, and any words that the first lacks though other variants have them."""
    sought = {term for word in query.words for term in word.terms}
    if by_sku := [variant for variant in product.variants if code_term(variant.sku) in sought]:
        return by_sku, []
    in_name = _terms(product_words(product.name))
    wanted = [word for word in query.words if not word.is_filler and in_name.isdisjoint(word.terms)]
    options = list({option for variant in product.variants for option in variant.options.items()}) if wanted else []
    fits = {
        option: fit
        for option, phrase in zip(options, option_phrases(options), strict=True)
        if (fit := _fit(product_words(phrase), wanted, sought)).words
    }
    if not fits:
        return [], []
    by_fit: dict[tuple[int, int], list[ListedVariant]] = {}
    for variant in product.variants:
        together = _together(variant, fits)
        by_fit.setdefault((len(together.words), -together.extra), []).append(variant)
    best = by_fit[max(by_fit)]
    lacking = {place for fit in fits.values() for place in fit.words} - _together(best[0], fits).words
    return best, [wanted[place] for place in sorted(lacking)]


def _terms(words: list[str]) -> set[str]:
    return set(stems_of(words + joined(words)))


def _fit(words: list[str], wanted: list[Word], sought: set[str]) -> _Fit:
    terms = _terms(words)
    places = frozenset(place for place, word in enumerate(wanted) if not terms.isdisjoint(word.terms))
    is_whole = stems_of(["".join(words)])[0] in sought
    return _Fit(places, 0 if is_whole else len(set(stems_of(words)) - sought))


def _together(variant: ListedVariant, fits: dict[tuple[str, str], _Fit]) -> _Fit:
    words, extra = frozenset[int](), 0
    for option in variant.options.items():
        if fit := fits.get(option):
            words, extra = words | fit.words, extra + fit.extra
    return _Fit(words, extra)
