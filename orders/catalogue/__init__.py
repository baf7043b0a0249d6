"""The stored catalogue: writing it in bulk, reading a product, and searching."""
