"""Starts the app: ties the catalogue's indexing to the server's life."""

from django.apps import AppConfig


class OrdersConfig(AppConfig):
    name = "orders"

    def ready(self) -> None:
        from chatsite.runtime.lifecycle import server_started, server_stopping
        from orders.catalogue.search import warming

        server_started.connect(warming.timer.start)
        server_stopping.connect(warming.timer.stop)
