"""Management commands for tenants, customers and keys, and the base of every app's commands."""
