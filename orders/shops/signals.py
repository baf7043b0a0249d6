"""Signals by which higher apps hear what became of a request."""

from django.dispatch import Signal

request_closed = Signal()
"""Sent with `request` when it has been carried out or rejected, inside that transaction.

`during_turn` is set if the customer's own look-up found that out.
"""
