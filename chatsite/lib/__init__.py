"""Plain helpers for text, rates and secrets. They know no tenant, database or request."""
