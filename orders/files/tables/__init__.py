"""Reading any table that a user brings, whatever it holds: its archive, encoding, rows and cells."""
