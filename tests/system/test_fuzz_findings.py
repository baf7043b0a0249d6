from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzzing import TARGETS, read_stream
from tests.support.fakes.captures import CAPTURES, split

FINDINGS = sorted((Path(__file__).parents[1] / "data/fuzz").glob("*/*"))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_inputs_that_are_hard_on_a_parser(site, path):
    TARGETS[path.parent.name](path.read_bytes())


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(sorted(CAPTURES.glob("*/*.response.txt"))), st.lists(st.integers(0, 20_000)))
def test_any_split_of_a_recorded_reply_gives_the_same_result(path, cuts):
    form, whole = "ollama" if path.parent.name == "ollama-native" else "completions", path.read_bytes()
    assert read_stream(form, split(whole, cuts)) == read_stream(form, [whole])
