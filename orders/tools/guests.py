"""A guest who has verified an address reaches only the orders that were placed without an account."""

from agents.core import CallNext, Invocation, Refusal, ToolResult
from chatsite.lib.texts import Joined, Text
from chatsite.tenants.models import Customer
from orders.models import Order
from orders.shops.base import not_found
from orders.tools.lookups import list_my_orders

SIGN_IN_HINT = Text("orders.sign_in_hint")


async def hint_at_signing_in(invocation: Invocation, call_next: CallNext) -> ToolResult:
    """Tool middleware that tells a guest to sign in to see an account's orders.

    It never looks for such an order, so the hint cannot reveal one.
    """
    result = await call_next(invocation)
    if result.outcome == "ok" and result.call.name == list_my_orders.name:
        return invocation.result({**result.value, "note": str(SIGN_IN_HINT)})
    missing = not_found()
    if result.outcome == "refused" and result.value.get("error") == missing.code:
        raise Refusal(missing.code, Joined([missing.translatable, SIGN_IN_HINT]))
    return result


def is_address_of(account: Customer, address: str) -> bool:
    """Whether this is the account's verified address or, if it has none, the address on one of its orders."""
    if account.email:
        return account.email == address
    return Order.objects.filter(customer=account, email=address).exists()
