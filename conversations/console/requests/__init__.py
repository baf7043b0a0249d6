"""The pages on which staff work customers' requests."""
