"""Passing a conversation to the shop's staff, and their inbox."""
