"""A model's entry in the table of the genai-prices package."""

from dataclasses import dataclass
from datetime import UTC, datetime

import genai_prices
from genai_prices.types import ModelInfo, Provider

from agents.core import Usage


@dataclass(frozen=True)
class ListedPrices:
    """Prices that may depend on the day, the hour, the prompt's length and options such as the service tier."""

    model: ModelInfo
    provider: Provider
    options: dict[str, str]

    def microdollars(self, usage: Usage, moment: datetime) -> float:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_input_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        cost = self.model.calc_price(
            counts, self.provider, genai_request_timestamp=moment.astimezone(UTC), price_context=self.options
        )
        return float(cost.total_price * 10**6)


def look_up(model: str, endpoint: str, options: dict[str, str]) -> ListedPrices | None:
    # Behind a gateway that the table does not know, the model's name decides.
    for url in (endpoint or None, None):
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_api_url=url)
        except LookupError:
            continue
        return ListedPrices(found.model, found.provider, options)
    return None
