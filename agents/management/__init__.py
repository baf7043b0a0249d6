"""Management commands for models and the help centre."""
