"""A gap closes once an article answers it."""

import html
import re
from datetime import timedelta

import pytest

from agents.knowledge import gaps
from agents.models import Article, KnowledgeGap
from tests.support.clients.api import eventually
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user


def asked(shop, *questions):
    for question in questions:
        KnowledgeGap.objects.create(tenant=shop.tenant, customer=shop.customers["alice"], question=question)


def still_open(shop):
    return sorted(KnowledgeGap.objects.filter(tenant=shop.tenant).values_list("question", flat=True))


@pytest.mark.parametrize(("is_published", "left"), [("on", 1), ("", 3)])
def test_the_article_written_for_a_gap_closes_it_whatever_its_words(shop, other_shop, site, is_published, left):
    asked(shop, "Gift wrap?", "unicycles?", "Unicycles?")
    asked(other_shop, "Unicycles?")
    staff = admin_client(site, staff_user("sam", shop))
    link = re.search(r'href="([^"]+)">Write an article', staff.get("/admin/agents/knowledgegap/").text)[1]
    form = {"tenant": shop.tenant.pk, "title": "Range", "body": "Two wheels only.", "is_published": is_published}
    assert staff.post(html.unescape(link), data=form).status_code == 302
    assert len(still_open(shop)) == left and still_open(other_shop) == ["Unicycles?"]


@pytest.mark.postgresql
def test_any_later_article_closes_the_gaps_that_it_answers(shop, other_shop, site, monkeypatch):
    monkeypatch.setattr(gaps, "SETTLING", timedelta())
    Article.objects.create(tenant=shop.tenant, title="Helmets", body="Helmets come in three sizes.")
    asked(shop, "Do you have a unicycle?", "Gift wrap?", "helmets")
    asked(other_shop, "Do you have a unicycle?")
    Article.objects.create(tenant=shop.tenant, title="Gift wrap", body="Soon.", is_published=False)
    Article.objects.create(tenant=shop.tenant, title="Range", body="We have bicycles and unicycles.")
    eventually(lambda: still_open(shop) == ["Gift wrap?", "helmets"])
    assert still_open(other_shop) == ["Do you have a unicycle?"]


def test_an_import_closes_the_gaps_that_it_answers(shop, site, tmp_path, monkeypatch):
    monkeypatch.setattr(gaps, "SETTLING", timedelta())
    asked(shop, "Do you have a unicycle?", "Gift wrap?")
    (tmp_path / "range.md").write_text("We have bicycles and unicycles.")
    manage("import_knowledge", tmp_path, "--tenant", "demo")
    eventually(lambda: still_open(shop) == ["Gift wrap?"])
