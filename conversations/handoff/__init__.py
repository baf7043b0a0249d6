"""The records and notifications of passing a conversation to staff. The engine decides when that may happen."""
