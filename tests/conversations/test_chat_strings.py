"""Every language that is included has every text of the chat."""

import re

import pytest

from agents import registry
from conversations import strings

TRANSLATED = ["de", "es", "fr", "it", "nl"]
ERRORS = ("error_", "errors.")


def placeholders(text):
    return sorted(re.findall(r"{[^}]*}", text))


def test_no_language_is_left_unchecked():
    assert sorted(strings.catalogues()) == sorted(["en", *TRANSLATED])


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_language_has_every_text_with_the_same_placeholders(language):
    # A tool and an error bring their own English.
    labels = {f"tool_{name}": tool.label for name, tool in registry.tools.items() if tool.label}
    errors = {name: "" for texts in strings.catalogues().values() for name in texts if name.startswith(ERRORS)}
    english, texts = labels | errors | strings.english(), strings.catalogues()[language]
    assert {name: placeholders(text) for name, text in texts.items()} == {
        name: placeholders(text) for name, text in english.items()
    }
    assert all(text.strip() for text in texts.values())


@pytest.mark.parametrize("language", ["en", *TRANSLATED])
def test_the_reply_to_a_plain_yes_names_the_button(language):
    texts = strings.catalogues()[language]
    assert texts["confirm"] in texts["use_button"]


@pytest.mark.parametrize(
    ("accepted", "note"),
    [("it-CH", "La chat non è raggiungibile"), ("pl,nl;q=0.8", "niet bereikbaar"), ("pl", "reached")],
)
def test_the_launcher_has_every_label_and_the_note_in_the_browsers_language(alice, accepted, note):
    script = alice.get("/widget/demo.js", headers={"Accept-Language": accepted})
    assert all(texts["launcher"] in script.text for texts in strings.catalogues().values())
    assert note in script.text and len(script.content) < 5120
    assert "Accept-Language" in script.headers["Vary"]


def test_the_panel_has_the_pages_language_alone(alice):
    panel = alice.get("/widget/demo.panel.js?try=0&lang=nl-BE", headers={"Accept-Language": "it"}).text
    assert "Chat sluiten" in panel and "Chiudi la chat" not in panel
