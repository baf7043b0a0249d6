"""Tenants, their staff and their customers, and the scope that keeps one tenant's rows from another's."""
