"""Talking to language models: providers, the tool loop and middleware. It knows nothing of orders or conversations."""
