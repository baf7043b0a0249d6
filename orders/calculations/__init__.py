"""What code works out about an order, so that the model never has to: quantities, deadlines, amounts and links."""
