"""Signals around the life of a `serve` process. daphne sends neither."""

from django.dispatch import Signal

server_started = Signal()
server_stopping = Signal()
