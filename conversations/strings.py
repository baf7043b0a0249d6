"""The chat page's texts, with a shop's own wording on top."""

from collections import ChainMap
from collections.abc import Mapping

from django.http import HttpRequest

from chatsite.lib.direction import direction_of
from chatsite.lib.texts import ENGLISH, PLACEHOLDER
from chatsite.lib.texts import catalogues as catalogues
from chatsite.tenants.models import Storefront
from chatsite.web.language import language_of

_ISOLATED = {"ltr": "\u2066{}\u2069", "rtl": "\u2067{}\u2069"}


def english() -> dict[str, str]:
    return catalogues()[ENGLISH]


def standard(language: str) -> Mapping[str, str]:
    """Return the texts in this language, with English for any gaps, and without a shop's wording."""
    return ChainMap(catalogues().get(language, {}), english())


def for_request(request: HttpRequest, storefront: Storefront) -> dict[str, str]:
    return in_language(language_of(request), storefront)


def for_page(language: str, storefront: Storefront) -> dict[str, str]:
    """Return the texts for a page, with its direction as `dir`.

    What runs the other way, such as English in a gap or the shop's name, is isolated so that it keeps its order.
    """
    written = catalogues().get(language, {}) | (storefront.wording or {})
    direction = direction_of(PLACEHOLDER.sub("", " ".join(written.values())))
    texts = {"lang": language, "dir": direction}
    for name, text in _worded(language, storefront).items():
        words = PLACEHOLDER.sub("", text)
        own = direction_of(words) if any(map(str.isalpha, words)) else direction
        shop = _within(own, storefront.tenant.name, direction_of(storefront.tenant.name))
        texts.setdefault(name, _within(direction, text.replace("{shop}", shop), own))
    return texts


def _within(direction: str, text: str, own_direction: str) -> str:
    return text if own_direction == direction else _ISOLATED[own_direction].format(text)


def in_language(language: str, storefront: Storefront) -> dict[str, str]:
    """Return the chat's texts in this language, with English for any gaps and the shop's own wording on top."""
    texts = _worded(language, storefront)
    return {name: text.replace("{shop}", storefront.tenant.name) for name, text in texts.items()} | {"lang": language}


def _worded(language: str, storefront: Storefront) -> dict[str, str]:
    greeting = {"greeting": storefront.greeting} if storefront.greeting else {}
    texts = english() | catalogues().get(language, {}) | (storefront.wording or {}) | greeting
    return {name: text for name, text in texts.items() if "." not in name}
