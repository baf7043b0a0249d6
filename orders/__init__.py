"""Orders: their shape, whose they are, the shop's rules, and the tools that act on them."""
