"""Real servers in processes of their own."""

import re
import stat
import subprocess
import time

import psutil
import pytest

from tests.support.clients.api import Answer, Client, assert_problem, at_once, eventually, read_events, until
from tests.support.fakes.models import Response, chunk, sse, sse_call, sse_text
from tests.support.processes.services import free_port
from tests.support.processes.site import Site


@pytest.mark.postgresql
def test_the_demo_can_be_repeated_and_everything_that_it_prints_works(tmp_path):
    install = Site(tmp_path)
    install.env["PORT"] = str(port := free_port())
    install.manage("demo")
    printed = install.manage("demo")
    with install.serving(port=port) as browser:
        curl = next(line for line in printed.splitlines() if "curl" in line)
        assert "event: done" in subprocess.run(curl, shell=True, capture_output=True, text=True).stdout
        for name, link in re.findall(r"(alice|bob) +(http\S+)", printed):
            assert f"{name}@example.com" in browser.get(link, follow_redirects=True).text
        assert len(re.findall("/signin", printed)) == 3
        browser.get("/admin/login/")
        login = {"username": "admin", "password": re.search(r"password: (\S+)", printed)[1]}
        browser.post("/admin/login/", data={**login, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert browser.get("/admin/orders/order/").text.count(">ORD-") >= 3
        assert browser.get("/static/chat/chat.js").headers["content-type"].startswith("text/javascript")
        assert "password:" not in install.manage("demo")
    assert "ERROR" not in install.log
    if "DATABASE_URL" not in install.env:
        data = install.folder / "data"
        assert str(data) in printed and str(data) in install.log
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [data, *data.iterdir()]} == {0}


def test_daphne_streams_and_stops_on_a_disconnect(install, upstream):
    install.starts_cold = True
    install.use_model_server(upstream)
    upstream.will(sse_call(), sse_text("Shipped."), sse(*[chunk(content="a "), 0.05] * 400))
    with install.serving(install.key, daphne=True) as client:
        assert client.ask().text == "Shipped."
        with client.asking("Go on") as events:
            until(events, "delta")
            assert upstream.open_streams
        eventually(lambda: not upstream.open_streams)
        assert_problem(client.post("/api/chat", content=b" " * 2_000_000), 413)


@pytest.mark.parametrize("path", ["lean", "ordinary"])
def test_a_fault_in_a_started_stream_closes_it_under_daphne(install, path):
    install.env["DJANGO_SETTINGS_MODULE"] = "tests.support.processes.faulty_site"
    with install.serving(daphne=True) as client:
        for _ in range(2):
            assert client.get(f"/{path}", timeout=5).text == "first"
    assert install.log.count("failed after it had started") == 2


@pytest.mark.postgresql
def test_a_killed_server_frees_its_conversation(install, upstream):
    install.use_model_server(upstream)
    upstream.will(sse_call(), sse(chunk(content="Half"), 30.0), sse_text("Back."))
    with install.serving(key := install.key) as client, client.asking("Where is it?") as events:
        conversation = next(events).data["conversationId"]
        until(events, "delta")
        client.server.kill()
    with install.serving(key) as client:
        messages = f"/api/conversations/{conversation}/messages"
        assert_problem(client.send_message("Hello?", conversation), 409)
        eventually(
            lambda: time.sleep(0.5) or client.get(messages).json()["results"][0]["runStatus"] == "interrupted", 20
        )
        assert client.ask("Hello?", conversation).text == "Back."
    assert [message["role"] for message in upstream.bodies[-1]["messages"][1:]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]


def test_sigterm_lets_an_answer_finish_and_exports_its_trace(install, upstream):
    install.starts_cold = True
    install.use_model_server(upstream)
    install.env |= {"TELEMETRY_CONSOLE": "true", "OTEL_EXPORTER_OTLP_ENDPOINT": upstream.url}
    upstream.will(lambda body: sse(chunk(content="One "), 1.0, chunk("stop", content="two")) if body else Response([]))
    with install.serving(install.key) as client, client.asking() as events:
        first = next(events)
        client.server.terminate()
        assert Answer([first, *events]).text == "One two"
        client.server.wait(30)
    assert '"name": "chat mock"' in install.log and "gen_ai.client.operation.duration" in install.log
    assert {"/v1/traces", "/v1/metrics"} <= {request.path for request in upstream.received}


@pytest.mark.postgresql
def test_open_streams_hold_no_thread_or_connection(install, upstream):
    install.use_model_server(upstream)
    install.env |= {"DATABASE_POOL_SIZE": "4", "CHAT_RATE_LIMIT": "100/m"}
    upstream.will(sse(*[chunk(content="a "), 0.2] * 200))
    with install.serving(install.key) as client:

        def open_stream(number):
            response = client.send(
                client.build_request("POST", "/api/chat", json={"message": f"m{number}"}), stream=True
            )
            until(events := read_events(response), "delta")
            return response, events

        streams = at_once(50, open_stream)
        assert len(upstream.open_streams) == 50
        assert len(client.get("/api/conversations").json()["results"]) == 50
        assert psutil.Process(client.server.pid).num_threads() <= 32
        for response, _ in streams:
            response.close()


def test_chat_goes_on_when_redis_is_down(install):
    key = install.key
    install.env["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
    with install.serving(key) as client:
        assert "shipped" in client.ask("Where is ORD-1001?").text
    assert "Redis is unavailable" in install.log


@pytest.mark.postgresql
def test_several_workers_need_shared_storage(install):
    install.starts_cold = True
    key = install.key
    if "DATABASE_URL" in install.env:
        with install.serving(key, "--workers", "2") as client:
            assert client.ask().outcome == "stop"
    else:
        assert "DATABASE_URL and REDIS_URL" in install.attempt("serve", "--workers", "2").stderr


@pytest.mark.postgresql
def test_another_process_resumes_stops_and_approves(install, upstream):
    install.use_model_server(upstream)
    key = install.key
    slow = sse(chunk(content="One "), chunk(content="two "), 30.0)
    upstream.will(slow, sse_call("cancel_order", '{"order_number": "ORD-1002"}'), sse_text("Noted."))
    with install.serving(key) as second:
        with install.serving(key) as first:
            with first.asking(resumable=True) as events:
                run, seen = next(events).data["runId"], until(events, "delta")
            with second.stream("GET", f"/api/runs/{run}/events", headers={"Last-Event-ID": seen.id}) as response:
                events = read_events(response)
                assert next(events).data == {"text": "two "}
                assert second.post(f"/api/runs/{run}/stop").json() == {"finishReason": "stopped"}
                assert [event.type for event in events] == ["done"]
            approval = first.ask("Cancel ORD-1002").approval
        assert second.decide(approval, True).all("receipt")[0]["status"] == "completed"


@pytest.mark.postgresql
def test_erasure_by_the_command_reaches_a_running_server(install, upstream):
    install.use_model_server(upstream)
    bobs_key = install.manage("issue_key", "--tenant", "demo", "--customer", "bob")
    upstream.will(sse_text("Hello, quokka."), sse_text("Hello, stranger."))
    with install.serving(install.key) as alice, Client(alice.base_url, bobs_key) as bob:
        assert alice.ask("I am a quokka").text == alice.ask("I am a quokka").text
        assert b"quokka" in install.everything_stored()
        install.manage("erase_customer", "alice", "--tenant", "demo", "--no-input")
        eventually(lambda: alice.get("/api/conversations").status_code == 401, 2)
        assert b"quokka" not in install.everything_stored()
        time.sleep(1)  # A server hears of a change within a second, and the cache is emptied after the key is refused.
        assert bob.ask("I am a quokka").text == "Hello, stranger."
