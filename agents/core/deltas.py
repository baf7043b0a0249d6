"""Bounds the length and the number of a turn's text deltas, however its model cuts the text."""

from agents.core.updates import TextDelta

LONGEST_DELTA = 1000
SINGLE_DELTAS = 1000
"""This many deltas pass unchanged. Later ones are joined into ever longer pieces, to keep a run's event log short."""


class Deltas:
    """Splits a long delta and joins the late ones of a long reply. Call `flush` at the end of each reply."""

    def __init__(self) -> None:
        self._count, self._gathered = 0, ""

    def add(self, delta: TextDelta) -> list[TextDelta]:
        """Take a delta, and return those that are ready to be sent."""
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
