"""Adapters from the chat client interface to a vendor, the choice among them, and reports of their failures.

No vendor's type or exception leaves this package.
"""
