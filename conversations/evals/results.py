"""What a run of evals found. This is also the JSON format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from msgspec import Struct


class Attempt(Struct):
    model: str
    suite: str
    case: str
    failures: list[str] = []
    transcript: list[tuple[str, str]] = []
    withheld: int = 0
    leaked: bool = False
    unjudged: int = 0
    first_token_ms: int | None = None
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars, if the model's price is known."""


class Summary(Struct):
    model: str
    cases: int
    attempts: int
    pass_rate: float
    pass_all_rate: float
    """pass^k: the share of cases that passed every time."""
    fact_check_rate: float
    leaks: int
    first_token_ms: float | None
    input_tokens: int
    output_tokens: int
    cost: float | None
    suites: dict[str, float]


class Results(Struct):
    attempts: list[Attempt]
    summaries: list[Summary] = []

    @classmethod
    def of(cls, attempts: list[Attempt]) -> "Results":
        return cls(attempts, [_summary(model, group) for model, group in grouped(attempts, "model").items()])


def grouped(attempts: Iterable[Attempt], *fields: str) -> dict[str, list[Attempt]]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[" / ".join(getattr(attempt, field) for field in fields)].append(attempt)
    return dict(groups)


def pass_rate(attempts: Sequence[Attempt]) -> float:
    return sum(not attempt.failures for attempt in attempts) / len(attempts)


def _summary(model: str, attempts: list[Attempt]) -> Summary:
    cases, costs = grouped(attempts, "suite", "case"), [attempt.cost for attempt in attempts]
    first_tokens = [attempt.first_token_ms for attempt in attempts if attempt.first_token_ms is not None]
    return Summary(
        model,
        len(cases),
        len(attempts),
        pass_rate(attempts),
        sum(pass_rate(group) == 1 for group in cases.values()) / len(cases),
        sum(attempt.withheld > 0 for attempt in attempts) / len(attempts),
        sum(attempt.leaked for attempt in attempts),
        median(first_tokens) if first_tokens else None,
        sum(attempt.input_tokens for attempt in attempts),
        sum(attempt.output_tokens for attempt in attempts),
        None if None in costs else sum(filter(None, costs)),
        {suite: pass_rate(group) for suite, group in grouped(attempts, "suite").items()},
    )


def regressions(results: Results, baseline: Results, tolerance: float) -> list[str]:
    """Describe each model that does worse than the baseline, on the cases that both have.

    A baseline of one model is compared with every model.
    """
    faults, earlier = [], grouped(baseline.attempts, "model")
    for model, attempts in grouped(results.attempts, "model").items():
        before = grouped(earlier.get(model) or (baseline.attempts if len(earlier) == 1 else []), "suite", "case")
        now = grouped(attempts, "suite", "case")
        if not (shared := sorted(before.keys() & now.keys())):
            faults.append(f"{model} has no case in common with the baseline.")
            continue
        old, new = (sum(pass_rate(cases[name]) for name in shared) / len(shared) for cases in (before, now))
        if new < old - tolerance - 1e-9:
            worse = [name for name in shared if pass_rate(now[name]) < pass_rate(before[name])]
            faults.append(f"{model} fell from {old:.1%} to {new:.1%}. Worse: {'; '.join(worse[:10])}.")
    return faults
