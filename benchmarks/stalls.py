"""A seeded search for the message or reply that holds the event loop longest. It fails above 20 ms at once.

Each case is a whole turn through the ASGI application, with a stand-in model. Half of the cases are new, and half are
mutations of the worst so far. Times are CPU time, so other work on the machine hardly counts.
"""

import argparse
import os
import random
import secrets
import sys
import tempfile
from pathlib import Path

import django
from stalling.meter import Meter, Stall
from stalling.model import StandInModel

LIMITS_MS = {"event loop": 20, "GIL": 20, "write lock": 100}
ATTEMPTS = 3


def search(seed: int, count: int, model: StandInModel) -> bool:
    from stalling.cases import Cases
    from stalling.shop import Shop

    meter, choices = Meter(), random.Random(seed)
    shop, cases = Shop(meter, model), Cases(choices)
    worst = {kind: (Stall(), None) for kind in LIMITS_MS}
    tried, failures = [], 0
    for number in range(count):
        promising = sorted(tried, key=lambda entry: -entry[0])[:8]
        case = cases.mutated(choices.choice(promising)[1]) if number >= 20 and number % 2 else cases.new()
        stalls = shop.play(case)
        for _ in range(ATTEMPTS - 1):
            if any(stall.ms > min(worst[kind][0].ms, LIMITS_MS[kind]) for kind, stall in stalls.items()):
                # What the text costs comes back each time. A first import or a busy machine does not.
                stalls = {kind: min(stall, stalls[kind]) for kind, stall in shop.play(case).items()}
        for kind, stall in stalls.items():
            if stall.ms > worst[kind][0].ms:
                worst[kind] = stall, case
            if stall.ms > LIMITS_MS[kind]:
                failures += 1
                print(f"Case {number} holds the {kind} for {stall}\n  {case}", flush=True)
        tried.append((max(stall.ms / LIMITS_MS[kind] for kind, stall in stalls.items()), case))
    print(f"Seed {seed}, {count} cases, {failures} over a limit. Answers: {dict(shop.outcomes)}")
    for kind, (stall, case) in worst.items():
        print(f"The longest hold of the {kind} (limit {LIMITS_MS[kind]} ms): {stall}\n  {case}")
    shop.close()
    return not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, default=300)
    args = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory() as data_dir, StandInModel(Path(data_dir)) as stand_in:
        os.environ.update(DJANGO_SETTINGS_MODULE="chatsite.settings", DATA_DIR=data_dir, DATABASE_URL="", REDIS_URL="")
        os.environ.update(ALLOWED_PRIVATE_HOSTS=stand_in.address)
        django.setup()
        sys.exit(not search(args.seed, args.cases, stand_in))
