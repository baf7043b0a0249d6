"""Finding the passages that answer a question, by words and by meaning."""
