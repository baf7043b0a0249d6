"""Starts the app: loads every app's `agent_plugins`, and gives each new tenant a default agent."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.module_loading import autodiscover_modules


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import assembly, models
        from chatsite.runtime.lifecycle import server_started
        from chatsite.tenants.models import Tenant

        def add_default_agent(instance: Tenant, created: bool, raw: bool, **kwargs: Any) -> None:
            if created and not raw:
                models.AgentConfig(tenant=instance, slug="support", name="Support", is_default=True).save()

        autodiscover_modules("agent_plugins")
        post_save.connect(add_default_agent, Tenant, weak=False, dispatch_uid="add_default_agent")
        server_started.connect(assembly.warm_up)
