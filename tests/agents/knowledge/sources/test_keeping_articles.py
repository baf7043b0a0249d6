from contextlib import suppress
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection, transaction

from agents.knowledge.importing.articles import Articles
from agents.knowledge.importing.documents import read_document
from agents.models import Article, KnowledgeSource, SourcePage
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.website import article

POLICY = (
    "Demo Shop takes back unworn goods within 30 days of delivery. Ask us for a label, pack the goods in their box, "
    "and hand the parcel in at a post office. We refund your card within a week, and send you a message when we do."
)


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
        ("Hang tight", "Our elves are polishing the shelves. Please look in again a bit later."),
        ("Hetki vain", "Kauppa on hetken suljettu, sillä päivitämme sivustoa. Kiitos kärsivällisyydestäsi."),
        ("準備中", "ただいまサイトの改装を行っております。しばらくお待ちください。"),
    ],
)
def test_a_maintenance_notice_does_not_replace_a_single_page(web, title, text):
    web.pages["/returns"] = article("Returns")
    load(f"{web.url}/returns")
    web.pages["/returns"] = article(title, text)
    with pytest.raises(CommandError):
        load(f"{web.url}/returns")
    assert Article.objects.get().title == "Returns"


@pytest.mark.parametrize("title", ["Demo Shop", "Returns"])
def test_a_notice_is_recognised_under_a_familiar_title(web, title):
    web.pages["/a"] = article("Returns", POLICY)
    load(f"{web.url}/a")
    web.pages["/a"] = article(title, "Our elves are polishing the shelves. Please look in again a bit later.")
    with pytest.raises(CommandError, match="looks like a notice"):
        load(f"{web.url}/a")
    assert Article.objects.get().body == POLICY


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Returns", "We take back unworn goods within 14 days of delivery."),
        ("Sending things home", POLICY.replace("30", "14")),
        ("Returns", "Everything is made to measure, which is why nothing can ever be sent back. " * 3),
    ],
)
def test_a_page_may_be_shortened_retitled_or_reworded(web, title, text):
    web.pages["/a"] = article("Returns", POLICY)
    load(f"{web.url}/a")
    web.pages["/a"] = article(title, text)
    assert "1 updated" in load(f"{web.url}/a")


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
@pytest.mark.parametrize("is_before_the_upgrade", [True, False])
def test_edits_to_an_article_of_the_first_release_outlast_its_first_refresh(
    shop, site, tmp_path, is_before_the_upgrade
):
    def write(days):
        for name in ("edited", "untouched"):
            (tmp_path / f"{name}.md").write_text(f"Within {days} days.")

    def bodies():
        return list(Article.objects.order_by("source").values_list("body", flat=True))

    write(30)
    load(tmp_path)
    Article.objects.update(imported_digest="")
    form = {"tenant": shop.tenant.pk, "title": "Edited", "body": "Ask us.", "is_published": "on"}
    path = f"/admin/agents/article/{Article.objects.get(title='Edited').pk}/change/"
    assert admin_client(site, staff_user("sam", shop)).post(path, data=form).status_code == 302
    if is_before_the_upgrade:
        Article.objects.update(is_edited=False)
        import_module("agents.migrations.0012_mark_edited_articles").mark_edited(apps, connection.schema_editor())
    write(21)
    assert "was edited, and was kept" in load(tmp_path) and bodies() == ["Ask us.", "Within 21 days."]
    assert "2 unchanged" in load(tmp_path)
    write(14)
    assert "replaced the edits" in load(tmp_path) and bodies() == ["Within 14 days."] * 2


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
