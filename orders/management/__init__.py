"""Management commands for order files."""
