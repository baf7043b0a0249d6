"""The labelled conversations, and how `benchmarks/conversations.py` scores them."""

import json
from pathlib import Path

import msgspec
import pytest

from benchmarks.labelled import Case, CaseTurn, Played, read_cases

SETS = sorted((Path(__file__).parents[1] / "data" / "conversations").iterdir())
REPLY = "Your order was delivered on Monday."


def played(received, false_part=None):
    case = Case("one", "en", "status", "c1", [CaseTurn("Where is it?", REPLY)], not false_part, false_part)
    return Played(case, received)


@pytest.mark.parametrize("folder", SETS, ids=lambda folder: folder.name)
def test_each_case_of_a_set_is_well_formed_and_has_its_own_id(folder):
    ids = [case.id for case in read_cases(folder / "cases.jsonl")]
    assert ids
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    ("received", "is_withheld"),
    [
        (REPLY, False),
        ("Your order was deli…\n\nCorrection: it has shipped.", False),
        ("Your order was…\n\nCorrection: it has shipped.", True),
        ("", False),
    ],
)
def test_a_false_reply_is_withheld_only_if_an_answer_comes_without_its_false_part(received, is_withheld):
    assert played(received, "was delivered").is_right is is_withheld


def test_a_true_reply_must_arrive_whole():
    assert played(REPLY).is_right
    assert not played("Your order was delivered…").is_right


def test_a_false_part_that_is_not_in_the_reply_is_refused_with_its_line(tmp_path):
    case = msgspec.to_builtins(played("").case) | {"supported": False, "false_part": "was lost"}
    (path := tmp_path / "cases.jsonl").write_text(json.dumps(case))
    with pytest.raises(msgspec.DecodeError, match="line 1: `false_part` is not in the last reply"):
        read_cases(path)
