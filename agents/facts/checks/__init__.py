"""Compares what a sentence says with the evidence. Each check yields a fault for what is not supported."""
