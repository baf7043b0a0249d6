"""Registers the order tools, and the shop's rules as a part of every agent's instructions."""

from agents import registry
from orders.requests.action import rules_in_words
from orders.rules import current_rules
from orders.tools import lookups
from orders.tools.actions import address, ask_staff, cancel, change_items, exchange, returns
from orders.tools.products.lookups import get_product, search_products

registry.register_tool(lookups.get_order_status)
registry.register_tool(lookups.list_my_orders)
registry.register_tool(search_products)
registry.register_tool(get_product)
registry.register_tool(cancel.cancel_order)
registry.register_tool(address.change_shipping_address)
registry.register_tool(returns.start_return)
registry.register_tool(exchange.exchange_items)
registry.register_tool(change_items.change_order_items)
registry.register_tool(ask_staff.ask_staff)


@registry.register_briefing
def explain_rules() -> str:
    return f"The shop's rules: {rules_in_words(current_rules())}"
