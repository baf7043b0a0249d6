"""The base of every REST view, and the routes for exporting and erasing a customer."""
