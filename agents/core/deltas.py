"""Bounds the length and the number of a turn's text deltas, however its model cuts the text."""

from agents.core.updates import TextDelta

LONGEST_DELTA = 1000
SINGLE_DELTAS = 1000
"""So many pass as they come. Later ones are joined in ever longer pieces, since each reader of a run reads them all."""


class Deltas:
    def __init__(self) -> None:
        self._count, self._gathered = 0, ""

    def add(self, delta: TextDelta) -> list[TextDelta]:
        """Return what goes out now."""
        if self._count < SINGLE_DELTAS and len(delta.text) <= LONGEST_DELTA:
            self._count += 1
            return [delta]
        self._gathered += delta.text
        return self.flush() if len(self._gathered) > self._count // 10 else []

    def flush(self) -> list[TextDelta]:
        text, self._gathered = self._gathered, ""
        pieces = [TextDelta(text[start : start + LONGEST_DELTA]) for start in range(0, len(text), LONGEST_DELTA)]
        self._count += len(pieces)
        return pieces
