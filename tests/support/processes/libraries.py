"""Imports the libraries that forks of `manage.py` share. None may read Django's settings, or open a socket."""

import gc
from importlib import import_module

LIBRARIES = """
    aiohttp cryptography.fernet genai_prices.data httpx httpx2 jwt markdown_it msgspec openai opentelemetry.metrics
    opentelemetry.trace psycopg pydantic redis regex requests uvicorn yaml
    django.contrib.admin django.core.management django.db.migrations django.db.models django.forms django.test
"""

gc.set_threshold(100_000)  # Imports and migrations make many objects and little garbage.
for name in LIBRARIES.split():
    import_module(name)
gc.freeze()  # A collection in a fork would write to these objects, and so copy every page of them.
