"""What models cost, from the table of the genai-prices package unless a model's profile says otherwise."""

import dataclasses
import functools
import logging
import subprocess
import sys
from pathlib import Path

import msgspec

from agents.core import ModelSpec
from agents.core.spec import Price

logger = logging.getLogger(__name__)


def priced(spec: ModelSpec) -> ModelSpec:
    """The first call for a model takes most of a second."""
    if spec.profile.price or spec.provider == "ollama":
        return spec
    price = (
        Price(0, 0)
        if spec.provider == "scripted"
        else _listed(spec.model, spec.endpoint)
        if spec.provider.startswith("openai")
        else None
    )
    return dataclasses.replace(spec, profile=msgspec.structs.replace(spec.profile, price=price))


@functools.lru_cache(maxsize=4096)
def _listed(model: str, endpoint: str) -> Price | None:
    # In a process of its own, since the table would add some 90 MB to every server for good.
    command = [sys.executable, "-P", str(Path(__file__).with_name("price_table.py"))]
    try:
        printed = subprocess.run(  # noqa: S603
            command, input=msgspec.json.encode([model, endpoint]), capture_output=True, check=True, timeout=60
        )
        return msgspec.json.decode(printed.stdout, type=Price | None)
    except (subprocess.SubprocessError, OSError, msgspec.DecodeError) as error:
        logger.error("The price of %s could not be looked up: %s", model, error)
        return None
