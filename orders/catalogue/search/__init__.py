"""Finding products by words. Only `searching` is loaded until a shop that has a catalogue searches it."""
