"""Adapters from the chat client interface to a vendor. No vendor type or exception leaves them."""
