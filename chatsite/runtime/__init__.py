"""What a server process runs on: database threads, caches, timers, logs and child processes."""
