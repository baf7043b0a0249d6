"""Reads text into words, values and claims. It knows nothing of what is true."""
