"""What model calls cost: prices, the ledger, the shop's caps and each customer's token limit."""
