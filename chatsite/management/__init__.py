"""Management commands for running the server and looking after its database."""
