"""Tells a turn that the budget refused from one that the model answered."""

import dataclasses
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.assembly import ServedAgent
from agents.core import AgentUpdate, Runner, RunRequest
from agents.usage.caps import CapReached


class BudgetRefusals:
    """Records a budget refusal. The engine turns one into an apology, which a test must not take for an answer."""

    def __init__(self) -> None:
        self.first: CapReached | None = None

    def watch(self, served: ServedAgent) -> ServedAgent:
        return dataclasses.replace(served, agent=served.agent.with_middleware(agent=[self._note]))

    async def _note(self, request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
        try:
            async with aclosing(inner.stream(request)) as updates:
                async for update in updates:
                    yield update
        except CapReached as refusal:
            self.first = self.first or refusal
            raise
