"""Measures help-centre search on folders that each hold articles/ and questions.jsonl."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from servers import MANAGE


def measure(folder: Path, env: dict[str, str], tenant: str) -> Counter[str]:
    def manage(*arguments: str, text: str = "") -> str:
        return subprocess.run(
            [*MANAGE, *arguments], env=env, input=text, text=True, stdout=subprocess.PIPE, check=True
        ).stdout

    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    manage("create_tenant", tenant)
    manage("import_knowledge", str(folder / "articles"), "--tenant", tenant)
    questions = "".join(" ".join(case["question"].split()) + "\n" for case in cases)
    answers = map(json.loads, manage("search_knowledge", "--tenant", tenant, "--json", text=questions).splitlines())
    counts: Counter[str] = Counter()
    for case, hits in zip(cases, answers, strict=True):
        hits = hits[:3]
        right = [hit for hit in hits if Path(hit["source"]).stem in case["articles"]]
        if case["articles"]:
            counts.update(answerable=1, ranked=bool(right), given=any(hit["good"] for hit in right))
        else:
            rejected, listed = (not any(hit[mark] for hit in hits) for mark in ("good", "sure"))
            counts.update(unanswerable=1, rejected=rejected, listed=listed)
    return counts


def summary(counts: Counter[str]) -> str:
    ranked, given = (counts[name] / max(counts["answerable"], 1) for name in ("ranked", "given"))
    rejected, listed = (counts[name] / max(counts["unanswerable"], 1) for name in ("rejected", "listed"))
    return (
        f"of {counts['answerable']} answerable questions, recall@3 {ranked:.2f}, and {given:.2f} given to the model; "
        f"of {counts['unanswerable']} others, {rejected:.0%} get nothing and {listed:.0%} are listed as gaps"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as data_dir:
        for number, path in enumerate(parser.parse_args().folders):
            own = measure(path, os.environ | {"DATA_DIR": data_dir}, f"shop-{number}")
            print(f"{path}: {summary(own)}")
            total += own
    print(f"In all: {summary(total)}")
