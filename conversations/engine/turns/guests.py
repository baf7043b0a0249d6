"""How a guest's turn differs from a signed-in customer's."""

import dataclasses

from agents.core import Agent
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.jobs import mail
from orders.tools.guests import hint_at_signing_in

_ANONYMOUS = "\n\nThis visitor is a guest, not a signed-in customer, so you cannot see their orders. "
_MAY_VERIFY = "For those they can verify their e-mail address with the button above the message box."
_MUST_SIGN_IN = "For those they can sign in to the shop, or ask for a person."


def agent_for(caller: Caller, agent: Agent) -> Agent:
    """Return the agent as this caller gets it. A guest with no verified address has only the tools for guests."""
    if caller.customer.is_anonymous:
        note = _ANONYMOUS + (_MAY_VERIFY if mail.is_available(caller.tenant) else _MUST_SIGN_IN)
        tools = tuple(tool for tool in agent.tools if tool.for_guests)
        return dataclasses.replace(agent, tools=tools, instructions=agent.instructions + note)
    if caller.credential == "guest":
        return dataclasses.replace(agent, tool_middleware=(*agent.tool_middleware, hint_at_signing_in))
    return agent
