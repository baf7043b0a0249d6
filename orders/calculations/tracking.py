"""The link at which a parcel can be followed."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from babel.core import get_global

from orders.data import AddressData, ShipmentData, countries

_ONE_NUMBER = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{4,}")
_WORD = re.compile(r"[^\W_]+")
_OPTIONAL_PART = re.compile(r"\[(.*)\]")
_FIELD = re.compile(r"\{(\w+)\}")


def tracking_url(parcel: ShipmentData, address: AddressData | None = None, time_zone: str = "UTC") -> str | None:
    """The shop's own link, or else the carrier's page for the tracking number, if the carrier is known."""
    if parcel.tracking_url:
        return parcel.tracking_url
    number = "".join((parcel.tracking_number or "").split())
    if not (parcel.carrier and _ONE_NUMBER.fullmatch(number)):
        return None
    known = (address.short_parts if address else {}) | {"number": number}
    # The shop's country comes first, since its own carrier issued the number.
    places = (_country_of(time_zone), countries.code_of(known.get("country", "")))
    page = _page_of(parcel.carrier, number, [place for place in places if place])
    return _filled_in(page, known) if page else None


def _page_of(carrier: str, number: str, places: list[str]) -> str | None:
    """Look for the longest known name at the start, so that a service such as "UPS Ground" is found too."""
    words, pages = _WORD.findall(carrier.casefold()), _pages()
    for length in range(len(words), 0, -1):
        if (name := "".join(words[:length])) in pages:
            return pages[name]
        if (forms := _table()["by_number_or_country"].get(name)) is None:
            continue
        if named := next(filter(None, map(countries.code_of, words[length:])), None):
            return pages.get(name + named.casefold())
        by_number = [page for form, page in forms.items() if re.fullmatch(form, number, re.IGNORECASE)]
        by_country = [pages.get(name + place.casefold()) for place in places]
        return next(filter(None, by_number + by_country), None)
    return None


def _filled_in(page: str, known: dict[str, str]) -> str:
    has_all = known.keys() >= set(_FIELD.findall(page))
    page = _OPTIONAL_PART.sub(r"\1" if has_all else "", page)
    return _FIELD.sub(lambda field: quote(known[field[1]].replace(" ", ""), safe=""), page)


def _country_of(time_zone: str) -> str | None:
    usual_name = get_global("zone_aliases").get(time_zone, time_zone)
    return countries.code_of(get_global("zone_territories").get(usual_name, ""))


@functools.cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("carriers.toml").read_text(encoding="utf-8"))


@functools.cache
def _pages() -> dict[str, str]:
    by_page = _table()["pages"]
    return {"".join(_WORD.findall(name.casefold())): page for page, names in by_page.items() for name in names}
