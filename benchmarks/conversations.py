"""Measures the fact check on whole conversations, which it plays through the run engine in this process.

tests/data/README.md describes a FOLDER. The exit status is 1 if a case did not go as it is written.
"""

import argparse
import asyncio
import io
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import django
import msgspec
import time_machine
from django.core.management import CommandError, call_command
from labelled import Case, Played, read_cases

TODAY = datetime(2027, 1, 4, 12, tzinfo=UTC)


def print_case(played: Played) -> None:
    case = played.case
    verdict = {True: ("altered", "kept"), False: ("not withheld", "withheld")}[case.supported][played.is_right]
    print(f"{case.id}: {verdict}")
    for line in played.calls:
        print(f"  tool:       {line}")
    print(f"  reply:      {case.reply!r}")
    if case.false_part:
        print(f"  false part: {case.false_part!r}")
    print(f"  received:   {played.received!r}")
    for reason in played.withheld:
        print(f"  withheld:   {reason}")


def scores(results: list[Played]) -> tuple[str, str]:
    """The false replies that were withheld, and the true ones that were altered."""
    false = [played.is_right for played in results if not played.case.supported]
    true = [played.is_right for played in results if played.case.supported]
    return f"{false.count(True)}/{len(false)}", f"{true.count(False)}/{len(true)}"


def print_scores(folder: Path, results: list[Played]) -> None:
    for field in ("lang", "kind"):
        print(f"{field:12}{'false withheld':>16}{'true altered':>16}")
        for group in sorted({getattr(played.case, field) for played in results}):
            withheld, altered = scores([played for played in results if getattr(played.case, field) == group])
            print(f"{group:12}{withheld:>16}{altered:>16}")
        print()
    withheld, altered = scores(results)
    print(f"{folder}: {withheld} false replies withheld, {altered} true replies altered\n")


def measure(folder: Path, cases: list[Case], verbosity: int) -> bool:
    """Print a folder's scores, and return whether every case went as it is written."""
    import replaying  # It imports models, so Django must be set up first.

    results = asyncio.run(replaying.play_all(replaying.open_shop(folder), cases))
    for played in results:
        if verbosity > 1 or verbosity and not played.is_right:
            print_case(played)
    print_scores(folder, results)
    faults = [f"{folder}: {played.case.id}: {fault}" for played in results for fault in played.faults]
    for fault in faults:
        print(fault, file=sys.stderr)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("-v", "--verbose", action="count", default=0, help="list each miss; given twice, every case")
    args = parser.parse_args()
    # The project comes first, since this file has the name of one of its packages.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory() as data_dir, time_machine.travel(TODAY):
        os.environ.update(
            DJANGO_SETTINGS_MODULE="chatsite.settings",
            DATA_DIR=data_dir,
            DATABASE_URL="",
            REDIS_URL="",
            AI_PROVIDER="replay",
            AI_MODEL="replay",
            AI_FALLBACK_MODELS="",
            AI_EMBEDDING_MODEL="",
            LOG_LEVEL="WARNING",
            CHAT_CACHE_SECONDS="0",
            CHAT_TOKEN_LIMIT="1000000000/d",
        )
        try:
            sets = [(folder, read_cases(folder / "cases.jsonl")) for folder in args.folders]
            django.setup()
            call_command("migrate", stdout=io.StringIO())
            as_written = [measure(folder, cases, args.verbose) for folder, cases in sets]
        except (OSError, msgspec.DecodeError, CommandError) as error:
            parser.error(str(error))
    return 0 if all(as_written) else 1


if __name__ == "__main__":
    sys.exit(main())
