"""What the model is given of a small shop's help centre."""

from pathlib import Path

import pytest

from agents.models import Article, KnowledgeGap
from tests.support.clients.commands import manage
from tests.support.fakes.models import calls, says

OUTDOOR = Path(__file__).parents[2] / "data/conversations/outdoor/articles"


@pytest.fixture
def search(alice, model):
    def passages(query):
        model.will(calls("search_help_center", query=query), says("Ok"))
        alice.ask(query)
        return model.tool_result().get("passages", [])

    return passages


def test_a_customers_own_words_find_the_article(search):
    manage("import_knowledge", OUTDOOR, "--tenant", "demo")
    titles = {
        "how long until I see the money": "Refunds",
        "Do you deliver to Germany?": "Shipping prices and delivery times",
        "what are your opening hours": "Contact us",
        "my package never showed up": "Lost or damaged parcels",
        "I want to send these trousers back": "Returns",
        "do you take Amex": "Payment methods",
    }
    for question, title in titles.items():
        assert title in [passage["title"] for passage in search(question)], question
    assert search("Who founded the company?") == []


def test_a_weak_match_is_given_but_is_also_a_gap(search):
    manage("import_knowledge", OUTDOOR, "--tenant", "demo")
    assert search("refund time") and not KnowledgeGap.objects.exists()
    assert search("Are canisters allowed on a plane?")[0]["title"] == "Returns"
    assert KnowledgeGap.objects.get().question == "Are canisters allowed on a plane?"


def test_a_long_page_gives_each_of_its_passages_that_answers(shop, search):
    filling = "We answer this one all the time, and are glad to. " * 15
    facts = ["Kayaks need a paddle.", "Stoves need gas.", "Kayaks come with a cover."]
    body = "\n\n".join(f"## Question\n\n{fact} {filling}" for fact in facts)
    Article.objects.create(tenant=shop.tenant, title="FAQ", body=body)
    [passage] = search("kayaks")
    assert [fact in passage["text"] for fact in facts] == [True, False, True]


def test_a_search_that_finds_nothing_names_the_shops_few_published_articles(shop, other_shop, search, model):
    for each, title, is_published in [
        (shop, "Animal testing", True),
        (shop, "Draft", False),
        (other_shop, "Tea", True),
    ]:
        Article.objects.create(tenant=each.tenant, title=title, body="Never.", is_published=is_published)
    assert search("cruelty") == []
    assert model.tool_result()["titles_to_search_for_if_one_fits"] == ["Animal testing"]
    assert search("Animal testing")[0]["text"] == "Never."
