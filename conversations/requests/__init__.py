"""Who is told of a customer's request: staff when it is left for them, and everyone else when it ends."""
