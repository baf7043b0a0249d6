"""A turn under way in this process: its task, the connections that watch it, and the timers that look after it."""
