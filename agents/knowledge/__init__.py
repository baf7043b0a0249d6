"""The help centre: its tool, the citing of its articles, and their public pages."""
