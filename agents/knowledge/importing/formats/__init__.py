"""Readers that turn HTML, MDX and FAQ tables into Markdown. They run in a child process."""
