"""Mail, against a real SMTP server."""

from datetime import timedelta

import pytest
from django.core.mail import get_connection, send_mail
from django.utils import timezone

from chatsite import service_urls
from chatsite.tenants.jobs import alerts, mail
from chatsite.tenants.jobs.tasks import tasks
from chatsite.tenants.models import Job, OutgoingMail, Storefront
from chatsite.tenants.scope import tenant_scope
from tests.support.clients.api import eventually
from tests.support.clients.handoffs import ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.smtp import MailServer, tls_context


def send(shop, address, customer_id=None):
    with tenant_scope(shop.tenant.pk):
        mail.send([address], "Hello", "Grüße", customer_id)


def open_alerts():
    return " ".join(alerts.open_alerts().values_list("text", flat=True))


@pytest.mark.postgresql
def test_mail_that_fails_is_shown_waits_and_is_sent_once_the_server_is_back(other_shop, smtp, site):
    owner = admin_client(site, staff_user("owner", other_shop))
    smtp.stop()
    send(other_shop, "kim@example.com")
    eventually(lambda: not mail.is_available(other_shop.tenant))
    assert "Mail cannot be sent: the mail server cannot be reached" in owner.get("/admin/").text
    smtp.start()
    eventually(lambda: Job.objects.filter(name="deliver_mail", lease="").update(due_at=timezone.now()))
    (message,) = eventually(lambda: smtp.to("kim@example.com"))
    assert message.get_content().strip() == "Grüße"
    eventually(lambda: mail.is_available(other_shop.tenant))
    assert "Mail cannot be sent" not in owner.get("/admin/").text


def test_a_dead_mail_server_is_found_before_any_mail_is_due(other_shop, smtp):
    smtp.stop()
    tasks["check_mail"].run()
    eventually(lambda: not mail.is_available(other_shop.tenant))
    smtp.start()
    tasks["check_mail"].run()
    eventually(lambda: mail.is_available(other_shop.tenant))


def test_a_reply_that_is_refused_is_reported_without_the_customers_address(other_shop, smtp):
    send(other_shop, "nobody@example.com", other_shop.customers["alice"].pk)
    assert (
        eventually(open_alerts)
        == "A reply to a customer was not delivered by mail: the mail server refused the address."
    )
    assert mail.is_available(other_shop.tenant) and not OutgoingMail.objects.all()


def attempted():
    """Wait until a mail has been tried and put back, and what came of that is known."""
    eventually(lambda: Job.objects.filter(name="deliver_mail", attempts=1, lease="") or not OutgoingMail.objects.all())
    eventually(lambda: not alerts._unsaved)


@pytest.mark.parametrize(
    ("command", "answer", "cause"),
    [
        ("RCPT", "554 5.7.1 <kim@example.com>: Relay access denied", "refuses to pass mail on"),
        ("RCPT", "454 4.7.1 <kim@example.com>: Relay access denied", "refuses to pass mail on"),
        ("MAIL", "553 5.7.1 Not your address", "refused the sender"),
    ],
)
def test_a_server_that_takes_no_mail_counts_as_failing_and_the_mail_waits(other_shop, smtp, command, answer, cause):
    smtp.refusals[command] = answer
    send(other_shop, "kim@example.com")
    attempted()
    tasks["check_mail"].run()
    eventually(lambda: not alerts._unsaved)
    assert cause in open_alerts() and not mail.is_available(other_shop.tenant) and OutgoingMail.objects.all()


@pytest.mark.parametrize(
    ("name", "value"), [("DEFAULT_FROM_EMAIL", "Shop, Inc <shop@example.com>"), ("EMAIL_HOST_PASSWORD", "Grüße")]
)
def test_a_setting_that_cannot_be_sent_is_not_blamed_on_the_recipient(other_shop, smtp, settings, name, value):
    with MailServer("secret") as server:
        settings.EMAIL_PORT, settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = server.port, "me", "secret"
        setattr(settings, name, value)
        send(other_shop, "kim@example.com")
        attempted()
    assert "Mail cannot be sent" in open_alerts() and value not in open_alerts() and OutgoingMail.objects.all()


@pytest.mark.parametrize("command", ["RCPT", "DATA"])
def test_a_mail_that_is_put_off_waits_and_alerts_nobody(other_shop, smtp, command):
    smtp.refusals[command] = "451 4.7.1 Greylisted"
    send(other_shop, "kim@example.com")
    attempted()
    assert not open_alerts() and OutgoingMail.objects.all()


def test_mail_that_keeps_being_put_off_is_shown_to_its_tenant_until_it_goes(shop, other_shop, smtp):
    smtp.refusals["DATA"] = "452 4.3.1 The disk is full"
    send(other_shop, "kim@example.com")
    attempted()
    OutgoingMail.objects.update(created_at=timezone.now() - timedelta(minutes=3))
    Job.objects.filter(name="deliver_mail").update(due_at=timezone.now())
    alert = eventually(alerts.open_alerts().first)
    assert alert.tenant == other_shop.tenant and "delayed: the mail server answered with code 452" in alert.text
    assert mail.is_available(shop.tenant)
    smtp.refusals.clear()
    eventually(lambda: Job.objects.filter(name="deliver_mail", lease="").update(due_at=timezone.now()))
    eventually(lambda: smtp.to("kim@example.com") and not open_alerts())


@pytest.mark.parametrize("is_a_code", [False, True])
def test_refused_content_is_reported_to_its_tenant_and_stops_no_other_mail(shop, other_shop, smtp, is_a_code):
    smtp.refusals["DATA"] = "554 5.7.1 This looks like spam"
    with tenant_scope(other_shop.tenant.pk):
        queue, to = (mail.send_code, "kim@example.com") if is_a_code else (mail.send, ["kim@example.com"])
        queue(to, "Hello", "Buy now", other_shop.customers["alice"].pk)
    alert = eventually(alerts.open_alerts().first)
    assert alert.tenant == other_shop.tenant and "refused the message, with code 554" in alert.text
    assert mail.is_available(shop.tenant)
    eventually(lambda: not OutgoingMail.objects.all())


def test_a_guest_cannot_raise_an_alert_with_a_bad_address(other_shop, smtp):
    other_shop.set(Storefront, allows_guests=True)
    for address in ("nobody@example.com", "kim@example.com"):
        assert other_shop.guest().post("/api/guests/code", json={"email": address}).is_success
    eventually(lambda: smtp.to("kim@example.com") and not OutgoingMail.objects.all())
    assert not alerts._unsaved and not open_alerts()


def test_without_a_mail_server_only_the_demo_prints_and_the_checklist_says_so(shop, other_shop, site, settings, capfd):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    owner = admin_client(site, staff_user("owner", other_shop, email="owner@other.example"))
    ask_for_person(other_shop.client("alice"))
    send(other_shop, "real@example.com"), send(shop, "sample@example.com")
    eventually(lambda: not OutgoingMail.objects.all())
    printed = capfd.readouterr().out
    assert "sample@example.com" in printed and "real@" not in printed and "owner@" not in printed
    assert "<li>Have the operator set up mail" in owner.get("/admin/").text


@pytest.mark.parametrize(
    ("scheme", "encryption"), [("smtps", "ssl_context"), ("smtp+ssl", "ssl_context"), ("smtp+tls", "tls_context")]
)
def test_each_scheme_delivers_with_an_escaped_password(scheme, encryption, tmp_path, settings, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    with MailServer("se/cr@et#1", **{encryption: tls_context(tmp_path)}) as server:
        url = f"{scheme}://me%40example.com:se%2Fcr%40et%231@localhost:{server.port}"
        for name, value in service_urls.mail_settings(url).items():
            setattr(settings, name, value)
        send_mail("Hello", "Text", None, ["kim@example.com"], connection=get_connection(timeout=5))
    assert server.to("kim@example.com")


@pytest.mark.parametrize(
    ("url", "port", "kind"),
    [
        ("smtps://mail.example.com", 465, "EMAIL_USE_SSL"),
        ("smtps://mail.example.com:587", 587, "EMAIL_USE_TLS"),
        ("smtp+tls://mail.example.com", 587, "EMAIL_USE_TLS"),
    ],
)
def test_the_port_and_the_encryption_go_together(url, port, kind):
    given = service_urls.mail_settings(url)
    assert given["EMAIL_PORT"] == port and {"EMAIL_USE_SSL", "EMAIL_USE_TLS"} & given.keys() == {kind}


@pytest.mark.parametrize("password", ["hunter/two", "1234/two", "hunter#two", "hunter?two", "hunter[two", "/two"])
@pytest.mark.parametrize("scheme", ["smtp+tls", "postgresql", "redis"])
def test_a_password_that_breaks_its_url_is_explained_and_not_shown(scheme, password):
    with pytest.raises(ValueError, match="%2F") as refusal:
        service_urls.url_of(scheme)(f"{scheme}://me:{password}@host:587")
    assert not [piece for piece in ("hunter", "1234", "two") if piece in str(refusal.value)]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql:///chat?host=/run/pg",
        "postgresql://a:p@ss@one:5432,two:5433/chat?user=me@corp",
        "postgresql://[::1]/c",
    ],
)
def test_unusual_database_urls_are_accepted(url):
    assert service_urls.url_of("postgresql")(url) == url
