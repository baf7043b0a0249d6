"""The site: settings, URLs, the ASGI entry and telemetry set-up."""

VERSION = "0.1.0"
