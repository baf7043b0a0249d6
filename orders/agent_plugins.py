from agents import registry
from orders import tools

registry.register_tool(tools.get_order_status)
registry.register_tool(tools.list_my_orders)
registry.register_tool(tools.cancel_order)
