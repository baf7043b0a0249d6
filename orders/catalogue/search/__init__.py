"""Finding products by words. Only `searching` and `warming` are loaded until a shop has a catalogue."""
