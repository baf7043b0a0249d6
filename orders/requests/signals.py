"""Signals by which higher apps hear what became of a request. Each is sent inside the transaction, with `request`."""

from django.dispatch import Signal

request_opened = Signal()
"""A request has been left for staff."""

request_closed = Signal()
"""A request has been carried out or rejected. `during_turn` is set if the customer's own look-up found that out."""
