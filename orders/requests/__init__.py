"""What customers ask for on an order: the `Action` that each kind implements, and the record of a request."""
