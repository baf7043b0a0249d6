"""Parses rates such as `20/m`, which request and token limits are written in."""

import re
from typing import NamedTuple

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Rate(NamedTuple):
    amount: int
    seconds: int

    @classmethod
    def parse(cls, text: str) -> "Rate":
        match = re.fullmatch(r"(\d{1,15})\s*/\s*([1-9]\d{0,3})?\s*([smhd])", text.strip().lower())
        if not match:
            raise ValueError(f"{text!r} is not a rate. Write one like 20/m, 100/5m or 200000/d (s, m, h or d).")
        return cls(int(match[1]), int(match[2] or 1) * _SECONDS[match[3]])
