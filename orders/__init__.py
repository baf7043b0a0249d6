"""Orders and the tools that act on them."""
