"""The site: settings, URLs, the ASGI entry and telemetry set-up."""
