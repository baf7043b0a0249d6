"""Every language that is included has every text of the chat."""

import re

import pytest

from agents import registry
from chatsite.lib.texts import Text
from conversations import strings
from orders.models import Order, ShopRules
from orders.requests.action import kinds
from tests.support.processes.site import ROOT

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
    del english["language.lookalikes"]  # One list serves every language.
    assert {name: placeholders(text) for name, text in texts.items()} == {
        name: placeholders(text) for name, text in english.items()
    }
    assert all(text.strip() for text in texts.values())


def test_every_text_that_the_code_names_is_there():
    sources = [
        path.read_text()
        for app in ("chatsite", "agents", "orders", "conversations")
        for path in (ROOT / app).rglob("*.py")
    ]
    names = set(re.findall(r'\bText\(\s*"(\w+\.[\w.]+)"', "".join(sources)))
    names |= {f"orders.state.{status}" for status in Order.Status.values}
    names |= {f"orders.return.start.{start}" for start in ShopRules.Start.values}
    assert len(names) > 50 and all(str(Text(name, count=1)) for name in names)


@pytest.mark.parametrize("until", ShopRules.Until.values)
def test_every_action_words_its_rule_and_heading(until):
    untils = dict.fromkeys(["cancel_until", "change_address_until", "change_items_until"], until)
    rules = ShopRules(**untils, return_days=0 if until == "never" else 1, exchange_fee=2, takes_requests=False)
    texts = [text for kind in kinds.values() for text in (kind.rule(rules), kind.heading("A-1"), kind.heading(""))]
    assert all("{" not in text.in_language("de") and text.in_language("de") != str(text) for text in texts)


@pytest.mark.parametrize("language", ["en", *TRANSLATED])
def test_the_reply_to_a_plain_yes_names_the_button(language):
    texts = strings.catalogues()[language]
    assert texts["confirm"] in texts["use_button"]


@pytest.mark.parametrize(
    ("accepted", "note"),
    [
        ("it-CH", "La chat non è raggiungibile"),
        ("pl,nl;q=0.8", "niet bereikbaar"),
        ("pl", "reached"),
        ("pl,de;q=0", "reached"),
    ],
)
def test_the_launcher_has_every_label_and_the_note_in_the_browsers_language(alice, accepted, note):
    script = alice.get("/widget/demo.js", headers={"Accept-Language": accepted})
    assert all(texts["launcher"] in script.text for texts in strings.catalogues().values())
    assert note in script.text and len(script.content) < 5120
    assert "Accept-Language" in script.headers["Vary"]


def test_the_panel_has_the_pages_language_alone(alice):
    panel = alice.get("/widget/demo.panel.js?try=0&lang=nl-BE", headers={"Accept-Language": "it"}).text
    assert "Chat sluiten" in panel and "Chiudi la chat" not in panel
