"""The layouts of order files. Each turns a row into an order's fields and its items."""
