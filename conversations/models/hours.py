"""Opening hours, as staff write them."""

import re
from datetime import datetime

DAY = 24 * 60

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = rf"({'|'.join(_DAYS)})[a-z]*"
_TIME = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?"
_LINE = re.compile(rf"{_WEEKDAY}(?: ?[-–] ?{_WEEKDAY})?:? {_TIME} ?[-–] ?{_TIME}")


def parse(text: str) -> list[tuple[int, int]]:
    """Parse opening hours into (start, length) pairs, in minutes from Monday 0:00. Raises `ValueError`."""
    stretches = []
    for line in filter(None, (" ".join(line.split()) for line in text.splitlines())):
        if not (found := _LINE.fullmatch(line.lower())):
            raise ValueError(f"“{line}” is not understood. Write it like Mon-Fri 9:00-17:30.")
        first, last = _DAYS.index(found[1]), _DAYS.index(found[2] or found[1])
        opens, closes = (int(found[place]) * 60 + int(found[place + 1] or 0) for place in (3, 5))
        if closes < opens <= 12 * 60:
            raise ValueError(f"“{line}” ends before it starts. Use the 24-hour clock.")
        length = (closes - opens) % DAY or DAY  # A night shift runs into the next day.
        stretches += [((first + offset) * DAY + opens, length) for offset in range((last - first) % 7 + 1)]
    return stretches


def includes(text: str, moment: datetime) -> bool:
    """Return whether the moment is within the opening hours in `text`. With none given, every moment is."""
    minute = moment.weekday() * DAY + moment.hour * 60 + moment.minute
    stretches = parse(text)
    return not stretches or any((minute - start) % (7 * DAY) < length for start, length in stretches)
