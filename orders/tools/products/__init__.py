"""The tools that read the catalogue."""
