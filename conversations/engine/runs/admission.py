"""Turns new work away while the process cannot keep up, so that the answers under way still flow."""

from time import monotonic

from chatsite.runtime import database
from chatsite.runtime.lifecycle import Timer

SAMPLE_SECONDS = 0.1
LAG_SECONDS, BACKLOG_SECONDS = 0.05, 0.5
"""The process is strained while the event loop is this late, or a database write has waited this long."""
# A burst passes by itself. Only strain that lasts is overload.
STRAINED_SAMPLES, STRAINED_SECONDS = 6, 1.5
WARY_SECONDS = 10
"""For this long after an overload, any strain turns work away at once."""


class Gauge:
    """Samples the event loop's lag and the database's backlog, to tell lasting overload from a burst."""

    def __init__(self) -> None:
        self.timer = Timer(SAMPLE_SECONDS, self._sample)
        self._sampled_at = self._calm_at = monotonic()
        self._strained_samples, self._wary_until = 0, 0.0

    def is_overloaded(self) -> bool:
        now = monotonic()
        return now < self._wary_until and (self._strained_samples > 0 or self._is_strained(now))

    def _is_strained(self, now: float) -> bool:
        return now - self._sampled_at > SAMPLE_SECONDS + LAG_SECONDS or database.backlog_seconds() > BACKLOG_SECONDS

    async def _sample(self) -> None:
        if self._is_strained(now := monotonic()):
            self._strained_samples += 1
            has_lasted = self._strained_samples >= STRAINED_SAMPLES and now - self._calm_at > STRAINED_SECONDS
            if has_lasted or now < self._wary_until:
                self._wary_until = now + WARY_SECONDS
        else:
            self._strained_samples, self._calm_at = 0, now
        self._sampled_at = now


gauge = Gauge()
