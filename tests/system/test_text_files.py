"""A shop's own `chat_strings` files, with the mistakes that a translator makes."""

from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core import checks

from chatsite.lib import texts
from chatsite.lib.texts import Text, catalogues


@pytest.fixture
def write(tmp_path, monkeypatch):
    installed = [*apps.get_app_configs(), SimpleNamespace(path=tmp_path)]
    monkeypatch.setattr(texts, "apps", SimpleNamespace(get_app_configs=lambda: installed))
    (tmp_path / "chat_strings").mkdir()

    def write(name, content):
        (tmp_path / "chat_strings" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        catalogues.cache_clear()

    yield write
    catalogues.cache_clear()


def proposal(language):
    return Text("orders.cancel.proposal", order="A-1", contents="").in_language(language)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('confirm = "Potwierdź', "Unterminated string"),
        ('confirm = "Bestätigen"'.encode("latin-1"), "utf-8"),
        ('[language]\nwords = ["gdzie", "jest"]', "language.words"),
        ('[orders.cancel]\nproposal = "Anuluj {zamówienie}."', "{zamówienie}"),
        ('[orders]\nwithin_days = { few = "w ciągu {days} dni" }', "{days}"),
    ],
)
def test_a_broken_file_is_named_before_the_server_starts(write, content, cause):
    write("pl.toml", content)
    (error,) = [message for message in checks.run_checks() if message.is_serious()]
    assert "pl.toml" in error.msg and cause in error.msg


def test_a_text_may_leave_out_a_placeholder_or_be_new(write):
    write("pl.toml", '[orders]\nwithin_days = { one = "w ciągu dnia" }\n[errors]\noverloaded = "Zajęty."')
    assert Text("orders.within_days", count=1).in_language("pl") == "w ciągu dnia"


def test_a_confirmation_that_was_left_blank_is_not_shown_blank(write):
    write("pl.toml", '[orders.cancel]\nproposal = ""')
    assert proposal("pl") == "Cancel order A-1."


@pytest.mark.parametrize("name", ["de-CH.toml", "de_CH.toml"])
def test_a_regions_file_needs_only_what_differs_from_its_language(write, name):
    write(name, 'close = "Chat schliessen"')
    assert catalogues()["de-ch"]["close"] == "Chat schliessen"
    assert proposal("de-ch") == proposal("de")


def test_a_shops_english_is_checked_against_the_original(write):
    write("en.toml", '[orders.cancel]\nproposal = "Call off {order}."')
    assert proposal("en") == "Call off A-1."
    write("en.toml", '[orders.cancel]\nproposal = "Call off {number}."')
    assert [message.id for message in checks.run_checks() if message.is_serious()] == ["chatsite.E003"]
