"""Run by `agents.prices`: reads a model and its endpoint, and prints its price or null."""

import json
import sys

TOKENS = 1000


def look_up(model: str, endpoint: str) -> dict[str, float] | None:
    from genai_prices import Usage, calc_price

    usages = {
        "input": Usage(input_tokens=TOKENS),
        "output": Usage(output_tokens=TOKENS),
        "cached_input": Usage(input_tokens=TOKENS, cache_read_tokens=TOKENS),
    }
    # Behind a gateway that the table does not know, the model's name decides.
    for url in (endpoint or None, None):
        try:
            costs = {name: calc_price(usage, model, provider_api_url=url).total_price for name, usage in usages.items()}
        except LookupError:
            continue
        return {name: float(cost * 1_000_000 / TOKENS) for name, cost in costs.items()}
    return None


if __name__ == "__main__":
    json.dump(look_up(*json.load(sys.stdin)), sys.stdout)
