"""The AG-UI 1.0 protocol: its endpoint and its events."""
