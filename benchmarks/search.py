"""Measures help-centre search on folders that each hold articles/ and questions.jsonl."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from servers import MANAGE


def measure(folder: Path, env: dict[str, str], tenant: str) -> str:
    def manage(*arguments: str, text: str = "") -> str:
        return subprocess.run(
            [*MANAGE, *arguments], env=env, input=text, text=True, stdout=subprocess.PIPE, check=True
        ).stdout

    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    manage("create_tenant", tenant)
    manage("import_knowledge", str(folder / "articles"), "--tenant", tenant)
    questions = "".join(" ".join(case["question"].split()) + "\n" for case in cases)
    answers = map(json.loads, manage("search_knowledge", "--tenant", tenant, "--json", text=questions).splitlines())
    found, found_good, rejected = [], [], []
    for case, hits in zip(cases, answers, strict=True):
        right = [hit for hit in hits[:3] if Path(hit["source"]).stem in case["articles"]]
        if case["articles"]:
            found.append(bool(right))
            found_good.append(any(hit["good"] for hit in right))
        else:
            rejected.append(not any(hit["good"] for hit in hits))
    recall, good, refused = (sum(each) / len(each) for each in (found, found_good, rejected))
    return f"{folder}: recall@3 {recall:.2f}, or {good:.2f} while rejecting {refused:.0%} of unanswerable questions"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    with tempfile.TemporaryDirectory() as data_dir:
        for number, path in enumerate(parser.parse_args().folders):
            print(measure(path, os.environ | {"DATA_DIR": data_dir}, f"shop-{number}"))
