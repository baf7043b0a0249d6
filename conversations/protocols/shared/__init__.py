"""What the protocols have in common: authenticating a call, framing events, and reading clients' text and tools."""
