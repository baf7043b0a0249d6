"""The `train_claims` command: trains the fact check's classifier, or measures it on examples that it has not seen."""

from collections import Counter
from typing import Any

import msgspec
from django.core.management import BaseCommand, CommandParser

from agents.facts.reading.claims import WEIGHTS_FILE, read_claims
from agents.facts.reading.training import examples, train

HELD_OUT = 5


class Command(BaseCommand):
    help = "Train the fact check's classifier on every app's phrases/LANGUAGE.txt."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--measure", action="store_true", help="hold out every fifth example, and save nothing")

    def handle(self, *, measure: bool, **options: Any) -> None:
        labelled = list(examples())
        if not measure:
            WEIGHTS_FILE.write_bytes(msgspec.json.encode(train(labelled)).replace(b"},", b"},\n") + b"\n")
            self.stdout.write(f"Trained on {len(labelled)} sentences. Restart the server to use the result.")
            return
        weights = train([example for position, example in enumerate(labelled) if position % HELD_OUT])
        counts: Counter[str] = Counter()
        for sentence, true in labelled[::HELD_OUT]:
            read = {(claim.topic, claim.stance) for claim in read_claims(sentence, weights)}
            counts.update(right=len(read & true), read=len(read), true=len(true))
        wrong = counts["read"] - counts["right"]
        self.stdout.write(f"Of {counts['true']} claims, {counts['right']} were read. {wrong} others were read wrongly.")
