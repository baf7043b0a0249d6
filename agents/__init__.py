"""Everything about models. It knows nothing of orders, conversations or requests."""
