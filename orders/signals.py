from django.dispatch import Signal

request_closed = Signal()
"""Sent with `request` when staff have carried it out or rejected it, inside their transaction."""
