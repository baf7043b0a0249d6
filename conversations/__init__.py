"""Conversations, the engine that runs their turns, and the protocols that reach it."""
