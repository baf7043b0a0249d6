"""Tells the model the shop's name, today's date, and that it may promise nothing."""

from collections.abc import AsyncGenerator
from datetime import date

from agents.core import AgentUpdate, Runner, RunRequest

NO_PROMISES = "Promise nothing that these instructions or a tool's result do not."


def tell_shop_and_date(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    instructions = with_shop_and_date(request.instructions, request.context.shop_name, request.context.today)
    return inner.stream(request.replace(instructions=instructions))


def with_shop_and_date(instructions: str, shop_name: str, today: date) -> str:
    """They go last, so that the start of the prompt stays the same from day to day, as providers' caches need."""
    shop = f"The shop is called {shop_name}. " if shop_name else ""
    return f"{instructions}\n\n{NO_PROMISES} {shop}Today is {today:%A}, {today.day} {today:%B %Y}.".lstrip()
