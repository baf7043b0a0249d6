"""What docs/operations.md tells an operator to do."""

import json
import sqlite3
import ssl
import time
from contextlib import closing
from ipaddress import ip_address, ip_network

import httpx
import psutil
import pytest
import yaml
from websockets.sync.client import connect

from tests.support.clients.api import Answer, Client, assert_problem, at_once, eventually, read_events, until
from tests.support.fakes.models import chunk, sse, sse_call, sse_text
from tests.support.processes import services
from tests.support.processes.site import ROOT, Site

RELEASES = sorted((ROOT / "tests/data/releases").glob("*.sql"))
ADD_SECRETS = """
from agents.models import ModelSettings
row = ModelSettings(tenant_id=1, provider="openai", model="m", endpoint={url!r})
row.set_api_key("sk-stored")
row.save()
"""
ADD_PARTS = """
order, options = Order.objects.get(number="ORD-2001"), {"size": "M", "colour": "é"}
Order.objects.filter(pk=order.pk).update(address={"city": "Reno"})
order.items.update(options=options)
order.shipments.create(carrier="UPS", items=[{"sku": "MUG"}])
order.refunds.create(amount="1.50", items=[{"sku": "MUG"}])
product = Product.objects.create(tenant_id=1, source_id="copied", name="Mug")
Variant.objects.create(tenant_id=1, product=product, sku="COPIED", options=options)
"""
READ_PARTS = """
for model in (OrderItem, Shipment, Refund, Variant):
    print(list(model.objects.order_by("pk").values()))
print(list(Order.objects.order_by("pk").values("address")))
"""


def tables_of(path):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: list(map(dict, database.execute(f"SELECT * FROM {name}"))) for name in names}


def restored(folder, release):
    (folder / "data").mkdir(parents=True)
    with closing(sqlite3.connect(path := folder / "data/chatsite.sqlite3")) as database:
        database.executescript(release.read_text())
    facts = json.loads(release.with_suffix(".json").read_text())
    site = Site(folder)
    site.env = {name: value for name, value in site.env.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    site.env["SECRET_KEY"] = facts["secret_key"]
    return site, path, facts


def assert_usable(site, facts):
    # The tenant's one model is not in use, so it must go before the operator's answers: see CHANGELOG.md.
    assert site.shell("row = ModelSettings.objects.get(); print(row.api_key); row.delete()") == facts["model_key"]
    with site.serving(facts["api_key"]) as client:
        messages = client.get(f"/api/conversations/{facts['conversation']}/messages").json()["results"]
        assert [message["text"] for message in messages] == facts["messages"]
        assert "event: done" in client.get(f"/api/runs/{messages[0]['runId']}/events").text
        assert "shipped" in client.ask("Where is ORD-1001?", facts["conversation"]).text
        assert "30 days" in client.ask("What is your return policy?").text


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_a_releases_database_migrates_whole(tmp_path, release):
    site, path, facts = restored(tmp_path, release)
    before = tables_of(path)
    site.manage("migrate")
    after = tables_of(path)
    for table in before.keys() - {"sqlite_sequence"}:
        for row in before[table]:
            assert any(row.items() <= kept.items() for kept in after[table]), (table, row)
    assert_usable(site, facts)


def test_mail_that_was_queued_by_0_1_0_is_sent_after_the_upgrade(tmp_path, smtp):
    site, path, _ = restored(tmp_path, RELEASES[0])
    with closing(sqlite3.connect(path)) as database, database:
        ((mail,),) = database.execute("UPDATE tenants_outgoingmail SET created_at = datetime() RETURNING id")
        job = {"id": "1", "name": "chatsite.tenants.mail.deliver_mail", "retries": 8, "args": [mail], "kwargs": {}}
        data = json.dumps({"__huey__": "message", "value": job})
        database.execute("INSERT INTO tenants_job (data, due_at) VALUES (?, datetime())", [data])
    site.env["EMAIL_URL"] = f"smtp://127.0.0.1:{smtp.port}"
    site.manage("migrate")
    with site.serving():
        assert eventually(lambda: smtp.to("guest@example.com"))[0]["Subject"] == "A reply"


def test_a_proxy_that_arrives_from_an_unlisted_address_is_not_sent_in_circles(install):
    """As with Docker, whose gateway stands between the host's nginx and the container."""
    install.env |= {"PUBLIC_URL": "https://chat.example.com", "TRUSTED_PROXIES": "127.0.0.1"}
    with install.serving() as direct, httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2")) as proxy:
        for scheme, status in (("https", 200), ("http", 301)):
            headers = {"Host": "chat.example.com", "X-Forwarded-Proto": scheme, "X-Api-Key": install.key}
            assert proxy.get(direct.base_url.join("/v1/models"), headers=headers).status_code == status
    trusted = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["web"]["environment"]["TRUSTED_PROXIES"]
    assert any(ip_address("172.18.0.1") in ip_network(network) for network in trusted.split(","))


@pytest.mark.postgresql(only=True)
def test_moving_from_sqlite_to_postgresql(tmp_path):
    old, path, facts = restored(tmp_path / "old", RELEASES[-1])
    old.manage("migrate")
    old.shell(ADD_PARTS)
    new = Site(tmp_path)
    new.env["SECRET_KEY"] = facts["secret_key"]
    rows = sum(
        len(rows) for name, rows in tables_of(path).items() if name not in ("sqlite_sequence", "django_migrations")
    )
    for change, named in (
        ("email = printf('%.300c', 'a'), lookup_key = printf('%.200c', 'A')", "order 1: its e-mail address has 300"),
        ("delivery_note = char(0)", "orders_order"),
    ):
        with closing(sqlite3.connect(path)) as original, closing(sqlite3.connect(tmp_path / "unfit")) as unfit:
            original.backup(unfit)
            unfit.executescript(f"UPDATE orders_order SET {change} WHERE id = 1")
        refusal = new.attempt("copy_from_sqlite", tmp_path / "unfit").stderr
        assert named in refusal and "Nothing was copied" in refusal and "Traceback" not in refusal
    assert new.manage("copy_from_sqlite", path) == f"Copied {rows:,} rows."
    export = ("export_customer", "alice", "--tenant", "demo")
    assert json.loads(new.manage(*export)) == json.loads(old.manage(*export))
    assert new.shell(READ_PARTS) == old.shell(READ_PARTS) and "{'size': 'M', 'colour': 'é'}" in old.shell(READ_PARTS)
    assert "not empty" in new.attempt("copy_from_sqlite", path).stderr
    assert_usable(new, facts)


@pytest.mark.postgresql
def test_backup_and_restore(install, tmp_path):
    install.shell(ADD_PARTS)
    with install.serving(install.key) as client:
        conversation = client.ask("Before").conversation
        (folder := tmp_path / "restored").mkdir()
        copy = Site(folder)
        if "DATABASE_URL" in install.env:
            install.run("pg_dump", "--format=custom", "--file=chatsite.dump", install.env["DATABASE_URL"])
            install.run("pg_restore", "--no-owner", f"--dbname={copy.env['DATABASE_URL']}", "chatsite.dump")
        else:
            install.manage("backup", folder / "data")
        client.ask("After")
    assert copy.shell("print(TokenIssuer.objects.get().secret)").startswith("jwtsec_")
    assert copy.shell(READ_PARTS) == install.shell(READ_PARTS)
    with copy.serving(install.key) as client:
        assert [each["id"] for each in client.get("/api/conversations").json()["results"]] == [conversation]


def test_rotating_the_secret_key(install, upstream):
    install.shell(ADD_SECRETS.format(url=upstream.url))
    old = install.env.get("SECRET_KEY") or (install.folder / "data/secret_key").read_text()
    install.env |= {"SECRET_KEY": "a new key", "ALLOWED_PRIVATE_HOSTS": "127.0.0.1"}
    assert "Nothing was changed" in install.attempt("reseal_secrets").stderr
    assert install.manage("reseal_secrets", SECRET_KEY_FALLBACKS=old) == "Secrets encrypted anew: 2."
    with install.serving(install.key) as client:
        assert client.ask().text == "Hello there."
    assert upstream.received[0].headers["authorization"] == "Bearer sk-stored"


def test_the_deployment_check_is_clean_behind_https_once_the_demo_is_gone(install):
    env = {"PUBLIC_URL": "https://chat.example.com", "TRUSTED_PROXIES": "127.0.0.1", "SECRET_KEY": "abcdefghij" * 5}
    assert "demo --remove" in install.attempt("check", "--deploy", **env).stderr
    assert "Removed the demo shop, and its admin login" in install.manage("demo", "--remove")
    assert "no issues" in install.manage("check", "--deploy", "--fail-level", "WARNING", **env)


def test_each_limit_is_refused_under_a_memory_cap(install):
    install.shell("AgentConfig.objects.update(allows_client_tools=True)")
    install.starts_cold = True

    def endless():
        yield from (b" " * 2**16 for _ in range(2**14))  # A gigabyte, in chunks.

    with install.serving(install.manage("issue_key", "--tenant", "demo")) as client:
        client.headers["X-Customer-Id"] = "alice"
        client.ask("Hello")
        server = psutil.Process(client.server.pid)
        resident = server.memory_info().rss
        server.rlimit(psutil.RLIMIT_DATA, (server.memory_info().data + 200 * 2**20,) * 2)
        for path in (
            "/api/chat",
            "/v1/responses",
            "/agui",
            "/a2a",
            "/mcp",
            "/api/orders",
            "/admin/orders/order/import/",
        ):
            assert client.status_of_upload(path, endless()) == client.status_of_upload(path, [], length=10**9) == 413, (
                path
            )
        tools = [{"type": "function", "function": {"name": f"t{number}"}} for number in range(33)]
        for path, body in [
            ("/api/chat", {"message": "x" * 2001}),
            ("/api/chat", "[" * 500_000),
            ("/api/orders", {"orders": [{"number": f"A-{number}", "status": "shipped"} for number in range(1001)]}),
            ("/api/orders", {"orders": [{"number": "A-1", "status": "shipped", "items": [{"name": "x"}] * 1001}]}),
            (
                "/v1/chat/completions",
                {"model": "support", "messages": [{"role": "user", "content": "Hi"}], "tools": tools},
            ),
            ("/agui", {"threadId": "t" * 201, "runId": "r", "messages": []}),
        ]:
            assert client.post(path, content=body if isinstance(body, str) else json.dumps(body)).status_code == 400, (
                path
            )
        assert client.ask("Hello").outcome == "stop" and server.memory_info().rss - resident < 50 * 2**20


@pytest.mark.postgresql(only=True)
@pytest.mark.skipif(not services.find_program("nginx"), reason="nginx was not found.")
def test_two_servers_behind_nginx_act_as_one(install, upstream):
    port = services.free_port()
    install.use_model_server(upstream)
    install.env |= {
        "PUBLIC_URL": f"https://127.0.0.1:{port}",
        "TRUSTED_PROXIES": "127.0.0.1",
        "CHAT_RATE_LIMIT": "30/d",
    }
    bobs_key = install.manage("issue_key", "--tenant", "demo", "--customer", "bob")
    with (
        install.serving(install.key) as one,
        install.serving(install.key) as two,
        services.nginx(port, one.base_url.port, two.base_url.port) as front,
        Client(front.url, install.key) as alice,
        Client(front.url, bobs_key) as bob,
    ):
        assert one.get("/api/conversations").status_code == 301
        assert one.get("/readyz", headers={"Host": "10.0.0.1"}).json() == {"database": True, "cache": True}
        assert "max-age" in alice.get("/api/conversations").headers["Strict-Transport-Security"]
        assert_problem(alice.post("/api/chat", content=b" " * 1_500_000), 413)
        assert sorted(at_once(40, lambda n: bob.send_message(f"Hi {n}").status_code)) == [200] * 30 + [429] * 10

        # While one server streams, nginx gives every other request to the second.
        upstream.will(sse(chunk(content="Hello "), 30.0))
        with alice.asking(resumable=True) as events:
            started, delta = next(events), until(events, "delta")
            conversation, run = started.data["conversationId"], started.data["runId"]
            assert at_once(4, lambda _: alice.send_message("Too", conversation).status_code) == [409] * 4
            with alice.stream("GET", f"/api/runs/{run}/events") as response:
                assert until(read_events(response), "delta") == delta
            assert alice.post(f"/api/runs/{run}/stop").json() == {"finishReason": "stopped"}
            assert Answer([started, *events]).outcome == "stopped"

        upstream.will(sse_call("cancel_order", '{"order_number": "ORD-1002"}'), sse_text("Noted."))
        approval = f"/api/approvals/{alice.ask('Cancel it').approval}"
        assert (
            sorted(at_once(6, lambda _: alice.post(approval, json={"approve": True}).status_code)) == [200] + [409] * 5
        )

        address, auth = f"/ws/conversations/{conversation}", {"Authorization": f"Bearer {install.key}"}
        listeners = [
            connect(f"ws://127.0.0.1:{s.base_url.port}{address}", additional_headers=auth, proxy=None)
            for s in (one, two)
        ]
        listeners.append(
            connect(
                f"wss://127.0.0.1:{port}{address}",
                additional_headers=auth,
                proxy=None,
                ssl=ssl._create_unverified_context(),
            )
        )
        alice.post("/api/handoffs", json={"conversationId": conversation})
        for listener in listeners:
            with listener:
                assert "changed" in listener.recv(30)

        # There is room for one call, and not for a second beside it or after it.
        spent = "sum(c.input_tokens + c.output_tokens for c in ModelCall.objects.filter(customer__external_id='alice'))"
        few_tools = "AgentConfig.objects.update(offers_all_tools=False, tools=['get_order_status', 'start_return'])"
        install.shell(f"{few_tools}; Budget.objects.create(tenant_id=1, customer_day_tokens={spent} + 6000)")
        upstream.will(sse(2.0, chunk("stop", {"prompt_tokens": 5000, "completion_tokens": 500}, content="Hi.")))
        time.sleep(2)  # For the change to reach both servers.
        assert sorted(at_once(6, lambda n: alice.ask(f"Go {n}").outcome)) == ["handoff"] * 5 + ["stop"]
        install.shell("AgentConfig.objects.update(is_active=False)")
        # Asking without a pause would use up the rate limit before both servers had heard of the change.
        eventually(lambda: time.sleep(1) or at_once(2, lambda _: alice.send_message().status_code) == [503] * 2, 10)
    assert "Traceback" not in install.log and '"ERROR"' not in install.log


@pytest.mark.postgresql(only=True)
def test_readiness_follows_the_database_and_service_returns_by_itself(tmp_path):
    with services.postgresql() as database:
        site = Site(tmp_path)
        site.env |= {"DATABASE_URL": database.url, "AI_OPTIONS": '{"seconds_per_word": 0}'}
        with site.serving(site.set_up_demo()) as client:
            assert client.ask().outcome == "stop"
            database.stop(2)
            assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
            assert_problem(client.send_message(), 503, "unavailable")
            database.start()
            eventually(lambda: client.get("/readyz").status_code == 200, 20)
            assert client.ask().outcome == "stop"
