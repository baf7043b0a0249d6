"""The ASGI layers between the web server and Django."""
