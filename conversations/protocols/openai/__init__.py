"""The two OpenAI formats: Chat Completions and Responses."""
