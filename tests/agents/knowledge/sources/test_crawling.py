import gzip

import httpx
import pytest
from django.core.management import CommandError

from agents.knowledge.importing import fetching, syncing
from agents.knowledge.importing.selection import Selection
from agents.knowledge.importing.sitemaps import parse_sitemap
from agents.models import Article, KnowledgeSource
from chatsite.web import outbound
from tests.support.clients.commands import manage
from tests.support.fakes.website import Reply, article, plain, redirect


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(syncing, "FIRST_WAIT_SECONDS", 0.001)


def load(source, *options):
    return manage("import_knowledge", source, "--tenant", "demo", *options)


def titles():
    return sorted(Article.objects.values_list("title", flat=True))


def test_a_busy_site_is_asked_again_no_sooner_than_it_says(web):
    sitemap = web.publish("/a", "/b", "/c")
    web.pages["/a"] = [Reply(status=429, headers={"Retry-After": "1"}), article("a")]
    web.pages["/c"] = [Reply(status=503), Reply(status=503), article("c")]
    assert "3 added" in load(sitemap)
    refused, again = web.times_of("/a")
    assert again - refused >= 1 and web.times_of("/b")[0] - refused >= 1


def test_a_very_long_wait_ends_the_import(web):
    sitemap = web.publish("/a", "/b")
    web.pages["/a"] = Reply(status=429, headers={"Retry-After": "86400"})
    with pytest.raises(CommandError, match=r"429\. It asks for a wait of over 15 minutes"):
        load(sitemap)
    assert not web.times_of("/b")


@pytest.mark.parametrize(
    ("value", "seconds"), [("120", 120), ("Mon, 04 Jan 2027 10:00:30 GMT", 30), ("-5", None), ("soon", None)]
)
def test_retry_after_is_seconds_or_a_date_by_the_servers_clock(value, seconds):
    headers = httpx.Headers({"Retry-After": value, "Date": "Mon, 04 Jan 2027 10:00:00 GMT"})
    assert fetching.seconds_to_wait(headers) == seconds


def test_robots_txt_governs_listed_pages_and_their_redirects_but_not_a_given_address(web):
    sitemap = web.publish("/a", "/private/b", "/private/open", "/moved")
    web.pages["/moved"] = redirect("/private/b")
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: chatsite\nDisallow: /private/\nAllow: /priv*/open$"
    web.pages["/robots.txt"] = plain(f"{rules}\nCrawl-delay: 0.1")
    assert f"{web.url}/private/b: The site's robots.txt does not allow" in load(sitemap)
    assert titles() == ["a", "open"] and not web.times_of("/private/b") and len(web.times_of("/robots.txt")) == 1
    assert web.times_of("/private/open")[0] - web.times_of("/a")[0] >= 0.1
    assert "1 added" in load(f"{web.url}/private/b")


def test_nothing_is_crawled_while_robots_txt_is_out_of_reach(web):
    web.pages["/robots.txt"] = Reply(status=500)
    with pytest.raises(CommandError, match=r"robots\.txt cannot be read"):
        load(web.publish("/a"))
    assert not web.times_of("/a")


def test_a_text_sitemap_lists_pages_and_can_name_no_local_file(web, tmp_path):
    web.publish("/a", "/b", "/c")
    (local := tmp_path / "local.md").write_text("# Local\nNot for the web.")
    web.pages["/map.txt"] = plain(f"\ufeff{web.url}/a\r\n\r\n{web.url}/b\r\n{web.url}/c\r\n{web.url}/a\r\n{local}")
    with pytest.raises(CommandError, match="is not an http or https address"):
        load(f"{web.url}/map.txt")
    assert titles() == ["a", "b", "c"]


def test_a_text_sitemap_may_be_zipped_and_an_article_with_links_is_none():
    assert parse_sitemap(gzip.compress(b"https://shop.example/a\n")).locations == ["https://shop.example/a"]
    assert parse_sitemap(b"Track it here:\nhttps://shop.example/track\n") is None


@pytest.mark.postgresql
def test_a_child_sitemap_that_is_gone_is_reported_and_its_articles_are_kept(web):
    web.publish("/a", at="/one.xml")
    web.publish("/b", at="/two.xml")
    load(index := web.sitemap("/one.xml", "/two.xml", is_index=True))
    del web.pages["/one.xml"]
    web.publish("/b", "/c", at="/two.xml")
    with pytest.raises(CommandError, match=r"one\.xml: The server answered 404"):
        load(index)
    assert titles() == ["a", "b", "c"]
    assert "1 removed" in load(web.sitemap("/two.xml", is_index=True)) and titles() == ["b", "c"]


def test_files_for_machines_and_filtered_paths_are_left_out_and_the_filter_is_remembered(web):
    sitemap = web.publish("/agents.md", "/llms-full.txt", "/pages/faq", "/pages/jobs", "/products/mug")
    assert "agents.md: It is written for crawlers" in load(sitemap) and titles() == ["faq", "jobs", "mug"]
    assert "2 removed" in load(sitemap, "--include", "/pages/", "--exclude", "*/jobs")
    assert "0 added" in load(sitemap) and titles() == ["faq"] and not web.times_of("/agents.md")
    with pytest.raises(CommandError, match="All of its pages are left out"):
        load(sitemap, "--include", "/mistyped/")
    assert titles() == ["faq"]


@pytest.mark.parametrize("path", ["/help/agents.md", "/de/help/gr%C3%B6%C3%9Fen", "/faq?topic=1"])
def test_paths_that_are_wanted(path):
    selection = Selection("help/\r\n/*/help/größen\nhttps://shop.example/faq?topic", "")
    assert not selection.objection_to_url(f"https://shop.example{path}")
    assert selection.objection_to_url(f"https://shop.example/x{path[1:].replace('help', 'other')}")


def test_a_page_has_the_size_limit_of_a_document(web, monkeypatch):
    monkeypatch.setattr(outbound, "MAX_RESPONSE_BYTES", 100)
    web.pages["/a"] = article("a", "Long enough. " * 100)
    assert "1 added" in load(f"{web.url}/a")
    monkeypatch.setattr(fetching, "MAX_BYTES", 2**20)
    web.pages["/a"] = article("a", "x" * 2**20)
    with pytest.raises(CommandError, match="It is over 1 MB"):
        load(f"{web.url}/a")


@pytest.mark.parametrize("target", ["/password", "/account/login?return_url=/a", "/wp-login.php"])
def test_a_redirect_to_a_sign_in_page_is_reported(web, target):
    web.pages |= {"/a": redirect(target), target: article("Welcome")}
    with pytest.raises(CommandError, match="redirects to a password or sign-in page"):
        load(f"{web.url}/a")
    assert not Article.objects.exists() and not KnowledgeSource.objects.exists()


def test_no_outage_costs_an_article(web, monkeypatch):
    monkeypatch.setattr(syncing, "BATCH_SECONDS", 0)  # As on a slow site.
    paths = [f"/{name}" for name in "abcde"]
    load(sitemap := web.publish(*paths))
    before, notice = list(Article.objects.values()), article("Closed", "We are making the shop better. " * 5)
    outages = [
        {"/sitemap.xml": notice},
        dict.fromkeys(paths, notice),
        dict.fromkeys(paths, Reply(status=503)),
        dict.fromkeys(paths[1:], Reply(status=404)),
        {"/": notice, "/a": redirect("/")},
    ]
    for outage in outages:
        web.publish(*paths)
        web.pages |= outage
        with pytest.raises(CommandError):
            load(sitemap)
        assert list(Article.objects.values()) == before, outage


def test_a_folders_other_files_are_named(shop, tmp_path):
    (tmp_path / "returns.md").write_text("# Returns\nWithin 30 days.")
    (tmp_path / "prices.numbers").write_text("x")
    assert "prices.numbers: Files of this kind are not read." in load(tmp_path)
