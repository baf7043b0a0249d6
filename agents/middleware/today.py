"""Tells the model the shop's name and today's date."""

from collections.abc import AsyncGenerator

from agents.core import AgentUpdate, Runner, RunRequest


def tell_shop_and_date(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    """They go last, so that the start of the prompt stays the same from day to day, as providers' caches need."""
    context, today = request.context, request.context.today
    shop = f"The shop is called {context.shop_name}. " if context.shop_name else ""
    note = f"{shop}Today is {today:%A}, {today.day} {today:%B %Y}."
    return inner.stream(request.replace(instructions=f"{request.instructions}\n\n{note}".lstrip()))
