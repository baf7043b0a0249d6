"""The site: settings, URLs, the ASGI entry and telemetry set-up, and the packages that every app stands on."""

VERSION = "0.1.0"
