"""Failures reach the dashboard and the owners."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from chatsite.tenants.jobs import alerts
from chatsite.tenants.jobs.tasks import tasks
from chatsite.tenants.models import Alert, Job, OutgoingMail, Role, Storefront, TokenIssuer
from conversations.models import HandoffSettings
from tests.support.clients.api import Client, eventually
from tests.support.clients.handoffs import ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Response


def saved():
    eventually(lambda: not alerts._unsaved and not OutgoingMail.objects.all())


def test_a_dead_webhook_is_shown_and_mailed_until_it_answers(shop, other_shop, alice, site, upstream, smtp, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    owner = admin_client(site, staff_user("owner", shop, email="owner@demo.example"))
    rival = admin_client(site, staff_user("rival", other_shop, email="rival@other.example"))
    shop.set(HandoffSettings, webhook_url=upstream.url, notify_emails="desk@demo.example")
    upstream.will(Response([], 503))
    ask_for_person(alice)
    (message,) = eventually(lambda: smtp.to("owner@demo.example"))
    for text in (message.get_content(), owner.get("/admin/").text):
        assert "webhook answered with status 503" in text and "/admin/conversations/handoffsettings/" in text
    assert "status 503" not in rival.get("/admin/").text and not smtp.to("rival@other.example")
    upstream.will(Response([]))
    eventually(lambda: Job.objects.filter(name="post_handoff_webhook", lease="").update(due_at=timezone.now()))
    eventually(lambda: "Needs attention" not in owner.get("/admin/").text)


@pytest.mark.parametrize("change", ["corrected", "removed", "deleted"])
def test_a_webhooks_alert_ends_with_its_address(shop, change):
    row = shop.set(HandoffSettings, webhook_url="https://old.example/")
    Alert.objects.create(tenant=shop.tenant, key="webhook", text="The webhook fails.")
    shop.set(HandoffSettings, notify_emails="desk@demo.example")
    assert alerts.open_alerts()
    if change == "deleted":
        row.delete()
    else:
        shop.set(HandoffSettings, webhook_url="https://new.example/" if change == "corrected" else "")
    assert not alerts.open_alerts()


def test_addresses_that_pass_the_form_but_cannot_be_called_are_reported(shop, alice):
    shop.set(HandoffSettings, webhook_url="https://☃.example/").full_clean()
    shop.set(TokenIssuer, jwks_url="https://☃.example/")
    Client(shop.base_url, "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJkZW1vIn0.c2ln").get("/api/conversations")
    ask_for_person(alice)
    eventually(lambda: Job.objects.filter(name="post_handoff_webhook", attempts=1, lease=""))
    saved()
    assert alerts.open_alerts().filter(text__contains="cannot be reached").count() == 2


def test_a_check_that_breaks_hides_no_other_finding_and_ends_none(shop, other_shop, site, monkeypatch):
    Alert.objects.create(tenant=shop.tenant, key="earlier", text="Found earlier.", is_standing=True)
    monkeypatch.setattr(alerts, "_checks", [lambda: 1 / 0, lambda: [alerts.Finding("thing", "The thing is off.")]])
    tasks["review_alerts"].run()
    assert alerts.open_alerts().filter(key="thing").count() == 2
    page = admin_client(site, staff_user("owner", shop)).get("/admin/").text
    assert "The thing is off." in page and "Found earlier." in page


def test_keys_that_cannot_be_fetched_are_reported(shop, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    shop.set(TokenIssuer, jwks_url=f"{upstream.url}/gone")
    upstream.will(Response([], 404))
    token = "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJkZW1vIn0.c2ln"
    assert Client(shop.base_url, token).get("/api/conversations").status_code == 503
    assert "JWKS URL cannot be read: it answered with status 404" in eventually(alerts.open_alerts().first).text


@pytest.mark.postgresql
def test_a_thing_that_keeps_failing_and_recovering_is_mailed_once_a_day(shop, smtp):
    staff_user("owner", shop, email="owner@demo.example")

    def fail_and_recover():
        alerts.failing(shop.tenant.pk, "thing", "The thing fails.")
        saved()
        alerts.working(shop.tenant.pk, "thing")
        eventually(lambda: not alerts.open_alerts())

    fail_and_recover(), fail_and_recover()
    assert len(smtp.received) == 1
    Alert.objects.update(mailed_at=F("mailed_at") - timedelta(hours=25))
    fail_and_recover()
    assert len(smtp.received) == 2


@pytest.mark.postgresql
def test_a_lasting_fault_that_could_not_be_mailed_when_it_began_is_mailed_later(shop, smtp, monkeypatch):
    monkeypatch.setattr(alerts, "_checks", [lambda: [alerts.Finding("thing", "The thing is off.")]])
    tasks["review_alerts"].run()
    staff_user("owner", shop, email="owner@demo.example")
    tasks["review_alerts"].run(), tasks["review_alerts"].run()
    saved()
    assert len(smtp.to("owner@demo.example")) == 1


@pytest.mark.postgresql
def test_a_fault_in_the_settings_stands_until_its_cause_is_gone(shop, site, smtp, monkeypatch):
    def check():
        return [alerts.Finding("colour", "The widget is <black>.") for _ in Storefront.objects.filter(colour="#000000")]

    monkeypatch.setattr(alerts, "_checks", [check])
    operator = admin_client(site, staff_user("op", is_superuser=True, email="op@example.com"))
    shop.set(Storefront, colour="#000000")
    tasks["review_alerts"].run(), tasks["review_alerts"].run()
    saved()
    assert len(smtp.to("op@example.com")) == 1  # The tenant has no owner to tell.
    page = operator.get("/admin/").text
    assert "The widget is &lt;black&gt;." in page and "Dismiss" not in page
    shop.set(Storefront, colour="#ffffff")
    assert "Needs attention" not in operator.get("/admin/").text


def test_only_an_owner_dismisses_and_a_stale_page_dismisses_nothing(shop, site):
    owner = admin_client(site, staff_user("owner", shop))
    clerk = admin_client(site, staff_user("clerk", shop, role=Role.SUPPORT))
    alert = Alert.objects.create(tenant=shop.tenant, key="thing", text="The thing fails.")
    address = f"/admin/alerts/{alert.pk}/dismiss/"
    form = {"began_at": re.search(r'name="began_at" value="(.*?)"', owner.get("/admin/").text)[1]}
    assert "The thing fails." in clerk.get("/admin/").text and clerk.post(address, data=form).status_code == 404
    owner.post(address, data=form)
    assert not alerts.open_alerts()
    alerts.failing(shop.tenant.pk, "thing", "The thing fails.")
    saved()
    owner.post(address, data=form)
    assert alerts.open_alerts().get() == alert
