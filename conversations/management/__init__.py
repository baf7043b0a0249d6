"""Management commands for the demo and for evals."""
