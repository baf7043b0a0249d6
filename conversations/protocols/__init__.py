"""One translator for each wire format. Identity, limits and storage belong to the engine."""
