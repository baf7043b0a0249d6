"""Tenants, orders and cases for a test to start from, and a way to search what is stored."""
