from contextlib import suppress

import pytest
from django.core.management import CommandError
from django.db import transaction

from agents.knowledge.importing.articles import Articles
from agents.knowledge.importing.documents import read_document
from agents.models import Article, KnowledgeSource, SourcePage
from tests.support.clients.commands import manage
from tests.support.fakes.website import article


def load(source):
    return manage("import_knowledge", source, "--tenant", "demo")


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Demo Shop", "Our shop is undergoing scheduled maintenance. Thank you for your patience."),
        ("We'll be right back", "We are making some improvements to the shop, so thank you for waiting."),
        ("Demo Shop", "Wegen Wartungsarbeiten ist unser Shop gerade geschlossen. Danke für Ihre Geduld."),
        ("Demo Shop", "Notre site est actuellement en maintenance. Merci de votre patience."),
        ("Demo Shop", "Estamos en mantenimiento para mejorar la tienda. Gracias por su paciencia."),
        ("Demo Shop", "Il nostro sito è in manutenzione. Grazie per la vostra pazienza."),
        ("Demo Shop", "Onze webshop is tijdelijk offline wegens onderhoud. Bedankt voor uw geduld."),
    ],
)
def test_a_maintenance_notice_does_not_replace_a_single_page(web, title, text):
    web.pages["/returns"] = article("Returns")
    load(f"{web.url}/returns")
    web.pages["/returns"] = article(title, text)
    with pytest.raises(CommandError):
        load(f"{web.url}/returns")
    assert Article.objects.get().title == "Returns"


def test_a_page_may_mention_maintenance_or_be_rewritten(web):
    web.pages["/a"] = article("Tracking")
    load(f"{web.url}/a")
    for title, text in (
        ("Tracking", "The carrier's tracking is down for maintenance on Sunday nights."),
        ("Bike maintenance", "Oil the chain every month, and check the brakes before each ride."),
    ):
        web.pages["/a"] = article(title, text)
        assert "1 updated" in load(f"{web.url}/a")


def test_a_notice_is_recognised_although_it_names_each_request(web):
    paths = ["/returns", "/delivery", "/payment"]
    load(sitemap := web.publish(*paths))
    before = list(Article.objects.values())
    for number, path in enumerate(paths):
        web.pages[path] = article("Hetki vain", f"Kauppa on hetken suljettu, joten {path} ei aukea. Viite: 8f{number}c")
    with suppress(CommandError):
        load(sitemap)
    assert list(Article.objects.values()) == before


def test_pages_that_differ_only_in_figures_are_updated(web):
    sitemap = web.sitemap("/1", "/2", "/3")
    for price, outcome in ((4, "3 added"), (5, "3 updated")):
        for zone in "123":
            web.pages[f"/{zone}"] = article(f"Zone {zone}", f"Delivery to zone {zone} costs {price}{zone} euros a box.")
        assert outcome in load(sitemap)


@pytest.mark.postgresql
def test_staffs_edits_last_until_the_page_changes(web):
    load(sitemap := web.publish("/returns"))
    edited = Article.objects.get()
    edited.title, edited.body = "Sending things back", "Ask us for a label."
    edited.save()
    assert "1 unchanged" in load(sitemap)
    assert Article.objects.values_list("title", "body").get() == ("Sending things back", "Ask us for a label.")
    web.pages["/returns"] = article("returns", "From now on you can return anything within 14 days of delivery.")
    assert "replaced the edits" in load(sitemap) and "14 days" in Article.objects.get().body


@pytest.mark.postgresql
def test_two_sources_that_are_refreshed_at_once_make_one_article_of_a_page(shop):
    origins = ("https://shop.example/sitemap.xml", "https://shop.example/pages.xml")
    sources = [KnowledgeSource.objects.create(tenant=shop.tenant, origin=origin) for origin in origins]
    document = read_document(b"# Returns\nWithin 30 days.", ".md", "Returns")
    for source, articles in [(source, Articles(source)) for source in sources]:
        (page := SourcePage.at(source, "https://shop.example/returns")).save()
        with transaction.atomic():
            articles.save({page: document})
    assert Article.objects.count() == 1
