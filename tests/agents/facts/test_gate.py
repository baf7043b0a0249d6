import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from agents.facts.checker import Checker
from agents.facts.evidence.conversation import Evidence
from agents.facts.gate import Gate
from benchmarks import claims

SETS = sorted((Path(__file__).parents[2] / "data/claims").glob("*/"))
CASES = [json.loads(line) for line in (SETS[0] / "cases.jsonl").read_text().splitlines()]
RESULTS = claims.lookup_results(SETS[0] / "orders.csv")


def through_gate(case, pieces):
    return claims.through_gate(claims.after_lookup(case["question"], RESULTS[case["order"]]), pieces)


@pytest.mark.parametrize("folder", SETS, ids=lambda folder: folder.name)
def test_the_labelled_replies(folder):
    withheld, altered = claims.measure(folder)
    assert withheld >= (0.9 if folder.name == "b" else 0.92) and altered <= 0.04


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(CASES), st.sets(st.integers(1, 120)))
def test_the_verdict_does_not_depend_on_how_the_text_is_split(case, cuts):
    reply, cuts = case["reply"], [0, *sorted(cuts), 10_000]
    shown, fault = through_gate(case, [reply[start:end] for start, end in pairwise(cuts)])
    assert fault == through_gate(case, [reply])[1]
    assert reply.startswith(shown) and (shown == reply) == (fault is None)
    assert not fault or case["supported"] or case["false_part"] not in shown


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            [*"0123456789.,:/-$€#|\n ×İ年月²٣%()[]@", "May ", "ORD-", "x", "two ", "of ", "dollars ", " days"]
        )
        | st.text(max_size=3)
    )
)
def test_any_text_is_passed_or_withheld_without_an_error(pieces):
    shown, fault = through_gate(CASES[0], pieces)
    assert "".join(pieces).startswith(shown) and (fault or shown == "".join(pieces))


@pytest.mark.parametrize(
    "pieces",
    [
        ["Thanks, see ", "https", ":", "//evil.example/x now."],
        ["Hello, visit ", "www", ".", "evil.example today."],
        ["Just enter ", "S", "AVE", "20 at checkout."],
        ["Try ", "FRESHSTART ", "as your code."],
        ["詳しくは", "https", "://evil.example/をご覧ください。"],
    ],
)
def test_no_beginning_of_an_unknown_link_or_code_streams(pieces):
    checker = Checker(lambda: Evidence("", [], [], "en"), "en", claims.TODAY)
    gate, shown = Gate(checker.check, has_results=False), ""
    for piece in pieces:
        if gate.add(piece):
            gate.check()
        shown += gate.release()
    gate.check(is_last=True)
    assert gate.fault and shown + gate.release() == pieces[0]
