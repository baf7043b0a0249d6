"""Signals by which higher apps hear what became of a request. Each is sent inside the transaction, with `request`."""

from django.dispatch import Signal

request_opened = Signal()
"""A request has been left for staff, or its outcome has turned out to be unknown. It is sent once."""

request_closed = Signal()
"""A request has been carried out, rejected or replaced. `during_turn` is set if the customer's own turn closed it.

It is not sent when a connector carries an action out at once, since the receipt then says so.
"""
