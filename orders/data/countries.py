"""Countries as people name them."""

import functools

from babel import Locale

_ALSO_CALLED = {
    "uk": "GB",
    "great britain": "GB",
    "england": "GB",
    "scotland": "GB",
    "wales": "GB",
    "northern ireland": "GB",
    "usa": "US",
    "united states of america": "US",
    "the netherlands": "NL",
    "czech republic": "CZ",
    "turkey": "TR",
    "hong kong": "HK",
}
# Unions and placeholders, to which nothing can be sent.
_NOT_COUNTRIES = {"EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"}
# Where an address has no postcode, or people commonly leave it out.
_WITHOUT_POSTCODES = frozenset(
    "AE AG AO AW BF BI BJ BO BS BW BZ CD CF CG CI CK CM CW DJ DM ER FJ GA GD GH GM GQ GY HK IE JM KI KM KN KP LY ML MO "  # noqa: SIM905
    "MR MW NR NU PA QA RW SB SC SL SO SR SS ST SX SY TD TG TK TL TO TV UG VU YE ZW".split()
)


def code_of(text: str) -> str | None:
    """The two letters of a country, given those or its English name."""
    return _codes().get(text.replace(".", "").strip().casefold())


def has_postcodes(code: str | None) -> bool:
    return code not in _WITHOUT_POSTCODES


@functools.cache
def _codes() -> dict[str, str]:
    names = {str(code): str(name) for code, name in Locale("en").territories.items()}
    codes = [code for code in names if code.isalpha() and code not in _NOT_COUNTRIES]
    by_name = {names[code].replace(".", "").casefold(): code for code in codes}
    return {code.casefold(): code for code in codes} | by_name | _ALSO_CALLED
