"""How a test reaches the product: as a program, a customer, a member of staff or an operator."""
