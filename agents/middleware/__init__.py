"""Built-in middleware, one concern to a file. `agents.agent_plugins` gives each its place."""
