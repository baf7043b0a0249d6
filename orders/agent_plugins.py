from agents import registry
from orders import actions, rules, tools

registry.register_tool(tools.get_order_status)
registry.register_tool(tools.list_my_orders)
registry.register_tool(actions.cancel_order)
registry.register_tool(actions.change_shipping_address)
registry.register_tool(actions.start_return)
registry.register_briefing(rules.explain)
