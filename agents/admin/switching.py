"""Alerts the owners for as long as an agent is switched off, since it then answers no one."""

from collections.abc import Iterator

from agents.models import AgentConfig
from chatsite.tenants.jobs import alerts


@alerts.standing_check
def _agents_that_are_off() -> Iterator[alerts.Finding]:
    for agent in AgentConfig.objects.filter(is_active=False):
        text = f"The agent “{agent}” is switched off, and answers no one. Choose it under Agents, and then Switch on."
        yield alerts.Finding(f"agent:{agent.pk}", text, "admin:agents_agentconfig_changelist")
