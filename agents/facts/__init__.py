"""The fact check: what tools establish, and whether a reply keeps to it. No model is involved."""

from agents.facts.evidence.records import Facts, Part, Record

__all__ = ["Facts", "Part", "Record"]
