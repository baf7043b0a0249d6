"""A busy server relays a fast model's tokens a few at a time."""

import pytest

from agents.providers.pacing import Pacer
from tests.support.fakes.models import chunk, sse

WORDS = [f"{word} " for word in ["We", "are", "very", "glad", "to", "help", "you", "with", "that", "today"] * 6]


@pytest.fixture
def trickle(monkeypatch):
    monkeypatch.setattr(Pacer, "streams", 500)
    return [step for word in WORDS for step in (chunk(content=word), 0.005)]


def test_no_text_is_lost_or_reordered(alice, openai_server, trickle):
    openai_server.will(sse(*trickle, chunk("stop")))
    answer = alice.ask()
    assert (answer.text, answer.outcome) == ("".join(WORDS), "stop")
    assert len(answer.all("delta")) < len(WORDS) / 2


def test_text_that_gathered_before_an_error_is_still_sent(alice, openai_server, trickle):
    openai_server.will(sse(*trickle, chunk(content="Bye.\n\nAnd "), {"error": {"message": "died"}}))
    answer = alice.ask()
    assert answer.text.startswith("".join(WORDS) + "Bye.") and answer.outcome == "provider_error"
