"""A2A 1.0 over JSON-RPC. A context is a conversation, and a task one message with the decisions that follow it."""
