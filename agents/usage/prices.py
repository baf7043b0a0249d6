"""What models cost, from the table of the genai-prices package unless a model's profile says otherwise."""

import dataclasses
import functools
import logging

from agents.core import ModelSpec, Profile
from agents.core.spec import Price, Prices

logger = logging.getLogger(__name__)

FREE = Price(0, 0)
_OPTIONS_WITH_A_PRICE = ("service_tier", "speed")


def priced(spec: ModelSpec) -> ModelSpec:
    """Add the model's prices, if known. A process's first call loads the table, so keep it off the event loop."""
    prices: Prices | None = None
    if spec.profile.price:
        prices = spec.profile.price
    elif spec.provider == "scripted":
        prices = FREE
    elif spec.provider.startswith("openai"):
        options = tuple((name, str(spec.options[name])) for name in _OPTIONS_WITH_A_PRICE if name in spec.options)
        try:
            prices = _listed(spec.model, spec.endpoint, options)
        except Exception as error:  # A fault in the table leaves the price unknown, and must not stop the model.
            logger.error("The price of %s could not be looked up: %s", spec.model, error)
    return dataclasses.replace(spec, prices=prices)


def priced_embedding_model(server: ModelSpec, name: str) -> ModelSpec:
    """The embedding model of this name, at the same server as a chat model."""
    price = None
    if server.profile.embedding_price is not None:
        price = Price(server.profile.embedding_price, 0)
    elif server.profile.price == FREE:
        price = FREE
    return priced(dataclasses.replace(server, model=name, options={}, profile=Profile(price=price)))


@functools.lru_cache(maxsize=4096)
def _listed(model: str, endpoint: str, options: tuple[tuple[str, str], ...]) -> Prices | None:
    # Imported here, since the table takes 5 MB that a server with only local models never needs.
    from agents.usage import price_table

    return price_table.look_up(model, endpoint, dict(options))
