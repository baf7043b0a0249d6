from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from agents.knowledge.importing import jobs
from agents.models import Article, KnowledgeSource, SourcePage
from chatsite.tenants.jobs import alerts
from chatsite.tenants.models import Job, Role
from tests.support.clients.admin import url
from tests.support.clients.api import eventually
from tests.support.clients.commands import manage
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.website import Reply, article, plain


@pytest.fixture
def owner(shop):
    return admin_client(shop.base_url, staff_user("olive", shop))


def add(owner, address, **fields):
    return Page(owner, url(KnowledgeSource, "add")).send(origin=address, _save="", **fields)


def report(owner):
    eventually(lambda: not KnowledgeSource.objects.get().is_under_way, 30)
    return Page(owner, url(KnowledgeSource, KnowledgeSource.objects.get().pk, "change"))


def alert_texts(shop):
    alerts.review(shop.tenant.pk)
    return " ".join(alerts.open_alerts().filter(key__startswith="source:").values_list("text", flat=True))


@pytest.mark.postgresql
def test_an_owner_adds_a_sitemap_and_is_alerted_while_it_fails(owner, web, shop):
    sitemap = web.publish("/a", "/b", "/products/mug")
    web.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /b")
    add(owner, sitemap, exclude="/products/")
    page = report(owner)
    assert "1 added, 1 skipped, 1 left out" in page.text and "/b Skipped The site's robots.txt" in page.text
    assert "already exists" in add(owner, sitemap).text

    web.pages["/sitemap.xml"] = [Reply(status=500), web.pages["/sitemap.xml"]]
    page.send(_refresh="")
    assert "answered 500. No article was removed" in report(owner).text and "answered 500" in alert_texts(shop)
    Page(owner, url(KnowledgeSource)).act("refresh_now", KnowledgeSource.objects.get())
    assert "1 unchanged" in report(owner).text and not alert_texts(shop)


@pytest.mark.postgresql
def test_a_wait_frees_the_worker_and_a_repeated_job_does_nothing_twice(owner, web):
    sitemap = web.publish("/a", "/b")
    web.pages["/b"] = [Reply(status=429, headers={"Retry-After": "600"}), article("b")]
    add(owner, sitemap)
    queued = Job.objects.filter(name="refresh_source")
    eventually(lambda: queued.filter(due_at__gt=timezone.now() + timedelta(minutes=9)).exists(), 30)
    source = KnowledgeSource.objects.get()
    text = Page(owner, url(KnowledgeSource, source.pk, "change")).text
    assert "Reading: 1 of 2" in text and "Waiting 600 s" in text

    # As after a crash, the job of the first turn runs again.
    Job.objects.create(name="refresh_source", tenant=source.tenant, arguments=[source.pk, 1], due_at=timezone.now())
    queued.filter(lease="").update(due_at=timezone.now())
    assert "2 added" in report(owner).text and len(web.times_of("/a")) == 1


def test_only_sources_that_are_due_are_refreshed(web, shop):
    web.publish("/daily", "/weekly", "/never")
    then = timezone.now() - timedelta(days=2)
    for path, days in (("/daily", 1), ("/weekly", 7), ("/never", 0)):
        KnowledgeSource.objects.create(tenant=shop.tenant, origin=web.url + path, refresh_days=days, started_at=then)
    jobs.refresh_due_sources.run()
    eventually(lambda: not any(source.is_under_way for source in KnowledgeSource.objects.all()), 30)
    assert Article.objects.get().title == "daily"


def test_a_refresh_whose_process_never_came_back_is_reported(shop):
    KnowledgeSource.objects.create(tenant=shop.tenant, origin="https://shop.example/", refresh_days=0, state="reading")
    KnowledgeSource.objects.update(advanced_at=timezone.now() - timedelta(hours=3))
    jobs.refresh_due_sources.run()
    assert "It was interrupted" in alert_texts(shop)


@pytest.mark.postgresql
def test_uploaded_files_become_articles_and_replace_their_namesakes(owner, shop, other_shop):
    def upload(files, client=owner, tenant=shop.tenant):
        parts = [("documents", file) for file in files.items()]
        return client.post(url(KnowledgeSource, "import"), data={"tenant": tenant.pk}, files=parts)

    files = {"returns.md": b"# Returns\nIn 30 days.", "pay.md": b"# Pay\nBy card.", "logo.png": b"x" * 2_000_000}
    clerk = admin_client(shop.base_url, staff_user("sam", shop, role=Role.SUPPORT))
    assert upload(files, clerk).status_code == 403 and "valid choice" in upload(files, tenant=other_shop.tenant).text
    upload(files)
    assert "logo.png Failed It is not a file of these kinds" in report(owner).text
    upload({"returns.md": b"# Returns\nIn 45 days."})
    assert "Files: 1 updated." in report(owner).text and not SourcePage.objects.exclude(upload=b"").exists()
    assert dict(Article.objects.values_list("title", "body")) == {"Returns": "In 45 days.", "Pay": "By card."}


def test_an_owner_cannot_have_a_local_path_read(owner, shop, tmp_path):
    (file := tmp_path / "returns.md").write_text("# Returns\nIn 30 days.")
    for address in (str(file), file.as_uri(), KnowledgeSource.UPLOADS):
        assert "Enter a web address" in add(owner, address).text
    manage("import_knowledge", file, "--tenant", "demo")
    file.write_text("# Returns\nIn 45 days.")
    assert "only import_knowledge can refresh it" in report(owner).text
    report(owner).send(_refresh="", origin=str(tmp_path))
    source = KnowledgeSource.objects.get(origin=str(file))
    assert "not refreshed" in Page(owner, url(KnowledgeSource)).act("refresh_now", source).text
    assert Article.objects.get().body == "In 30 days."


def test_an_owner_cannot_have_a_private_address_read(owner, web, settings):
    settings.ALLOWED_PRIVATE_HOSTS = []
    add(owner, web.publish("/a"))
    assert "private address" in report(owner).text and not web.visits


@pytest.mark.postgresql
def test_what_was_imported_before_the_upgrade_is_listed_with_no_schedule(shop, other_shop):
    for each, origin in ((shop, "/help"), (shop, "/help"), (other_shop, "/help"), (shop, "")):
        Article.objects.create(tenant=each.tenant, title="Returns", body="In 30 days.", origin=origin)
    import_module("agents.migrations.0009_list_earlier_imports").add_sources(apps, connection.schema_editor())
    listed = KnowledgeSource.objects.values_list("tenant__slug", "origin", "refresh_days")
    assert sorted(listed) == [("demo", "/help", 0), ("other", "/help", 0)]
