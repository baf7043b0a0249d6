"""Starts the app: connects its signal handlers, and ties the engine's timers to the server's life."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save, pre_delete


class ConversationsConfig(AppConfig):
    name = "conversations"

    def ready(self) -> None:
        from agents.models import AgentConfig
        from chatsite.runtime.lifecycle import server_started, server_stopping
        from conversations.engine import deleting  # noqa: F401  (declares a task)
        from conversations.engine.runs import upkeep
        from conversations.engine.runs.admission import gauge
        from conversations.engine.turns import storage
        from conversations.handoff.records import release_claims, release_every_claim
        from conversations.models import Run
        from conversations.requests.announcements import announce
        from conversations.requests.endings import tell_of_ending
        from orders.requests.signals import request_closed, request_opened

        def stop_if_switched_off(instance: AgentConfig, raw: bool, **kwargs: Any) -> None:
            if not (instance.is_active or raw):
                storage.request_stop(Run.objects.filter(conversation__agent=instance))

        post_save.connect(stop_if_switched_off, AgentConfig, weak=False, dispatch_uid="stop_if_switched_off")
        post_save.connect(release_claims, "auth.User")
        pre_delete.connect(release_every_claim, "auth.User")
        for signal in (post_save, post_delete):
            signal.connect(release_claims, "tenants.Membership")
        request_opened.connect(announce)
        request_closed.connect(tell_of_ending)
        server_started.connect(upkeep.start)
        server_started.connect(gauge.timer.start)
        server_stopping.connect(gauge.timer.stop)
        server_stopping.connect(upkeep.drain)
