"""The help centre: articles, their import, and search."""
