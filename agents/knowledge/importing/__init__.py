"""Turning files, folders and web pages into articles."""
