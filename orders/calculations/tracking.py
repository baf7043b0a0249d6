"""The link at which a parcel can be followed."""

import functools
import re
import tomllib
from pathlib import Path
from urllib.parse import quote

from orders.data import ShipmentData

_ONE_NUMBER = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{4,}")
_WORD = re.compile(r"[^\W_]+")


def tracking_url(parcel: ShipmentData) -> str | None:
    """The shop's own link, or else the carrier's page for the tracking number, if the carrier is known."""
    if parcel.tracking_url:
        return parcel.tracking_url
    number = "".join((parcel.tracking_number or "").split())
    if parcel.carrier and _ONE_NUMBER.fullmatch(number) and (page := _page_of(parcel.carrier)):
        return page.replace("{number}", quote(number))
    return None


@functools.lru_cache(maxsize=1024)
def _page_of(carrier: str) -> str | None:
    """Look for the longest known name at the start, so that a service such as "UPS Ground" is found too."""
    words = _WORD.findall(carrier.casefold())
    names = ("".join(words[:length]) for length in range(len(words), 0, -1))
    return next((_pages()[name] for name in names if name in _pages()), None)


@functools.cache
def _pages() -> dict[str, str]:
    table = tomllib.loads(Path(__file__).with_name("carriers.toml").read_text(encoding="utf-8"))
    return {"".join(_WORD.findall(name.casefold())): page for page, names in table.items() for name in names}
