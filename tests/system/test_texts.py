"""Texts are worded in a language, with its plurals, dates and amounts."""

from datetime import date
from decimal import Decimal

import pytest

from chatsite.lib.texts import Amount, Joined, Text, catalogues, worded


@pytest.fixture(autouse=True)
def own_texts(monkeypatch):
    english = {"t.due": "Due {day}: {what}", "t.days.one": "{count} day", "t.days.other": "{count} days"}
    polish = {"t.days.one": "{count} dzień", "t.days.few": "{count} dni!", "t.days.other": "{count} dni"}
    monkeypatch.setitem(catalogues(), "en", catalogues()["en"] | english)
    monkeypatch.setitem(catalogues(), "pl", polish)
    monkeypatch.setitem(catalogues(), "xx-shop", {"t.due": "{day}: {what}"})


@pytest.mark.parametrize(
    ("value", "language", "expected"),
    [
        (date(2027, 3, 1), "en", "1 March 2027"),
        (date(2027, 3, 1), "de", "1. März 2027"),
        (date(2027, 3, 1), "es", "1 de marzo de 2027"),
        (Amount(Decimal("1234.5"), "EUR"), "en", "1234.50 EUR"),
        (Amount(Decimal("1234.5"), "EUR"), "de", "1.234,50 €"),
        (Amount(Decimal("1234.5"), "EUR"), "nl", "€ 1.234,50"),
        (Amount(Decimal("1800.00"), "JPY"), "de", "1.800 ¥"),
        (Amount(Decimal("0.125"), "EUR"), "it", "0,125 €"),
        (Amount(Decimal("5.00"), "ZZZ"), "fr", "5,00 ZZZ"),
        (Amount(Decimal("5.00")), "fr", "5,00"),
        (Amount(Decimal("5.00")), "en", "5.00"),
        (Joined(["A", "", "B"], "and"), "de", "A und B"),
        (Joined(["A", "B", "C"], "or"), "it", "A, B o C"),
    ],
)
def test_values_are_written_as_the_language_writes_them(value, language, expected):
    assert worded(value, language).replace("\xa0", " ") == expected


def test_a_count_picks_the_plural_form():
    assert [Text("t.days", count=count).in_language("pl") for count in (1, 2, 5)] == ["1 dzień", "2 dni!", "5 dni"]
    assert [str(Text("t.days", count=count)) for count in (1, 2)] == ["1 day", "2 days"]


def test_a_missing_text_is_wholly_english():
    text = Text("t.due", day=date(2027, 3, 1), what=Text("t.days", count=2))
    assert text.in_language("pl") == text.in_language("gone") == "Due 1 March 2027: 2 days"


def test_a_language_that_babel_does_not_know_still_has_dates():
    assert Text("t.due", day=date(2027, 3, 1), what="x").in_language("xx-shop") == "March 1, 2027: x"


def test_a_value_is_never_read_as_a_template():
    assert str(Text("t.due", day="{what}", what=r"\1 {0}")) == r"Due {what}: \1 {0}"
