"""Measures Chatsite beside its peers, prints the tables of docs/performance.md and draws its chart."""

import argparse

import capacity
import endurance
import loading
import wide

PARTS = {
    "capacity": capacity.rows,
    "streams": capacity.open_streams,
    "wide": wide.rows,
    "loading": loading.rows,
    "overload": endurance.overload,
    "soak": endurance.soak,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        print(f"\n## {name}\n")
        for row in PARTS[name]():
            print("|", " | ".join(map(str, row)), "|", flush=True)
