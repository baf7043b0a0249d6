"""Run by `agents.usage.prices`: reads a model, its endpoint and its options, and prints each price that it can have."""

import json
import sys
from datetime import UTC, date, datetime, time
from itertools import product
from typing import Any

from genai_prices import Usage, calc_price, types

SAMPLE_TOKENS = 1000
FIRST_DAY = date(2000, 1, 1)


def look_up(model: str, endpoint: str, options: dict[str, str]) -> list[dict[str, Any]]:
    # Behind a gateway that the table does not know, the model's name decides.
    for url in (endpoint or None, None):
        try:
            found = calc_price(Usage(), model, provider_api_url=url)
        except LookupError:
            continue
        return [
            {
                "since": day.isoformat(),
                "from_time": hour.isoformat(),
                "over_tokens": tokens,
                "price": _price(found, options, datetime.combine(day, hour, UTC), tokens + SAMPLE_TOKENS),
            }
            for day, hour, tokens in product(*_turning_points(found.model))
        ]
    return []


def _turning_points(model: types.ModelInfo) -> tuple[list[date], list[time], list[int]]:
    """The days, the times of day and the lengths of a prompt at which the price may change."""
    days, hours, lengths = {FIRST_DAY}, {time()}, {0}
    standard = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    entries: list[types.ConditionalPrice | types.PriceVariant] = [*standard, *(model.price_variants or ())]
    for entry in entries:
        match entry.constraint:
            case types.StartDateConstraint(start_date=day):
                days.add(day)
            case types.TimeOfDateConstraint(start_time=start, end_time=end):
                hours.update(map(_in_utc, (start, end)))
        for rate in vars(entry.prices).values():
            if isinstance(rate, types.TieredPrices):
                lengths.update(tier.start for tier in rate.tiers)
    return sorted(days), sorted(hours), sorted(lengths)


def _in_utc(hour: time) -> time:
    return datetime.combine(FIRST_DAY, hour, hour.tzinfo or UTC).astimezone(UTC).time()


def _price(found: types.PriceCalculation, options: dict[str, str], moment: datetime, tokens: int) -> dict[str, float]:
    """The table prices whole calls, so each rate is the difference between two of them."""

    def cost(**counts: int) -> Any:
        usage = Usage(**counts)
        return found.model.calc_price(
            usage, found.provider, genai_request_timestamp=moment, price_context=options
        ).total_price

    per_call, prompt = cost(), cost(input_tokens=tokens)
    costs = {
        "input": prompt - per_call,
        "output": cost(input_tokens=tokens, output_tokens=tokens) - prompt,
        "cached_input": cost(input_tokens=tokens, cache_read_tokens=tokens) - per_call,
        "cache_write": cost(input_tokens=tokens, cache_write_tokens=tokens) - per_call,
    }
    return {name: float(each * 1_000_000 / tokens) for name, each in costs.items()} | {"per_call": float(per_call)}


if __name__ == "__main__":
    json.dump(look_up(*json.load(sys.stdin)), sys.stdout)
