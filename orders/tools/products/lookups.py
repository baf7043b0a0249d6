"""What the model may ask about products. The catalogue is public, so these need no customer."""

from typing import Annotated, Any

from pydantic import Field

from agents.core import Refusal, RunContext, tool
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from orders.catalogue import reading
from orders.catalogue.search import searching
from orders.tools.products import cards, descriptions, facts, results

LISTED_HITS = 5

Query = Annotated[str, Field(min_length=1, max_length=2000, description="A few words, such as: blue shirt M")]
Code = Annotated[str, Field(min_length=1, max_length=2000, description="A product's id, or the SKU of a variant.")]


@tool(
    read_only=True,
    in_sandbox=True,
    for_guests=True,
    label="Searching the products",
    describe=descriptions.describe_search,
    facts=facts.of_search,
    cards=cards.of_search,
)
async def search_products(context: RunContext, query: Query) -> dict[str, Any]:
    """Find the shop's products by name, options, SKU or description, with prices and availability."""
    with tenant_scope(await _shop_of(context)):
        found = await searching.search(query, LISTED_HITS)
        if not found.hits:
            raise await _refusal("no_product", "I couldn't find a product like that in the shop's catalogue.")
    return results.search_result(found)


@tool(
    read_only=True,
    in_sandbox=True,
    for_guests=True,
    label="Looking up the product",
    describe=descriptions.describe_product,
    facts=facts.of_product,
    cards=cards.of_product,
)
async def get_product(context: RunContext, product: Code) -> dict[str, Any]:
    """Get one product with every variant's SKU, options, price and availability."""
    code = product.strip()
    with tenant_scope(await _shop_of(context)):
        if (found := await database.read(reading.find, code)) is None:
            raise await _refusal("product_not_found", "The shop's catalogue has no product with that id or SKU.")
    return results.product_result(found, code)


async def _shop_of(context: RunContext) -> int:
    """The tenant whose catalogue is read. A sandbox that was given no products reads those of its shop."""
    if context.sandbox_of and not await database.read(reading.has_own_products):
        return context.sandbox_of
    return context.tenant_id


async def _refusal(code: str, message: str) -> Refusal:
    """Without a catalogue, finding nothing must not be taken to mean that the shop does not sell it."""
    if await database.read(reading.has_products):
        return Refusal(code, message)
    return Refusal("no_catalogue", "I can't look up this shop's products, but its help centre may describe them.")
