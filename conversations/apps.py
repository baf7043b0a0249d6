from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "conversations"

    def ready(self) -> None:
        from chatsite.tenants.lifecycle import server_started, server_stopping
        from conversations.engine import supervisor

        server_started.connect(supervisor.start)
        server_stopping.connect(supervisor.drain)
