"""What models cost, from the table of the genai-prices package unless a model's profile says otherwise."""

import dataclasses
import functools
import logging
import subprocess
import sys
from pathlib import Path

import msgspec

from agents.core import ModelSpec, Profile
from agents.core.spec import ListedPrice, Price

logger = logging.getLogger(__name__)

FREE = Price(0, 0)
_OPTIONS_WITH_A_PRICE = ("service_tier", "speed")


def priced(spec: ModelSpec) -> ModelSpec:
    """Add the model's prices, if they are known. The first call for a model takes most of a second."""
    prices: tuple[ListedPrice, ...] = ()
    if spec.profile.price:
        prices = (ListedPrice(spec.profile.price),)
    elif spec.provider == "scripted":
        prices = (ListedPrice(FREE),)
    elif spec.provider.startswith("openai"):
        options = tuple((name, str(spec.options[name])) for name in _OPTIONS_WITH_A_PRICE if name in spec.options)
        try:
            prices = _listed(spec.model, spec.endpoint, options)
        except (subprocess.SubprocessError, OSError, msgspec.DecodeError) as error:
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
def _listed(model: str, endpoint: str, options: tuple[tuple[str, str], ...]) -> tuple[ListedPrice, ...]:
    # In a process of its own, since the table would add 5 MB or more to every server for good.
    command = [sys.executable, "-P", str(Path(__file__).with_name("price_table.py"))]
    question = msgspec.json.encode([model, endpoint, dict(options)])
    printed = subprocess.run(command, input=question, capture_output=True, check=True, timeout=60)  # noqa: S603
    return msgspec.json.decode(printed.stdout, type=tuple[ListedPrice, ...])
