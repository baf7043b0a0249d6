"""The tools that look orders up and change them, and what their results establish for the fact check."""
