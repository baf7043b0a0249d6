"""Replies recorded from real model servers."""

from itertools import pairwise
from pathlib import Path

CAPTURES = Path(__file__).parents[2] / "data" / "captures"


def split(whole, cuts):
    edges = [0, *sorted(cut % (len(whole) + 1) for cut in cuts), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]
