"""Registers the order tools, and the shop's rules as a part of every agent's instructions."""

from agents import registry
from orders import rules
from orders.tools import actions, lookups

registry.register_tool(lookups.get_order_status)
registry.register_tool(lookups.list_my_orders)
registry.register_tool(actions.cancel_order)
registry.register_tool(actions.change_shipping_address)
registry.register_tool(actions.start_return)
registry.register_briefing(rules.explain)
