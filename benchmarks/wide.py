"""Times everything that is not the plain turn: other providers and features, large databases, pages and commands."""

import json
import re
import statistics
import time
from collections.abc import Callable, Iterator

import httpx
import jwt
import servers
from loading import timed

RATE, SECONDS = 40, 5

Rows = Iterator[tuple[str, str]]


def under_load(server: servers.Server, *options: str) -> str:
    server.drive("native", RATE, 1, *options)
    figures = server.drive("native", RATE, SECONDS, *options)
    return "{cpu_ms_per_turn} ms of CPU a turn, first token {first_token_p50_ms} ms, {failed} failed".format(**figures)


def median_ms(action: Callable[[], object], times: int = 15) -> float:
    taken = []
    for _ in range(times + 1):
        started = time.perf_counter()
        action()
        taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken[1:])


def client_of(server: servers.Server) -> httpx.Client:
    headers = dict(header.split(": ") for header in server.headers)
    hooks = {"response": [httpx.Response.raise_for_status]}
    return httpx.Client(base_url=f"http://127.0.0.1:{server.port}", headers=headers, event_hooks=hooks, timeout=60)


def variations(endpoint: str) -> Rows:
    with servers.site() as site:
        site.use_model(endpoint)
        with site.serving() as server:
            yield "The plain turn", under_load(server)
            yield "A cache hit", under_load(server, "--repeat")
            token = jwt.encode({"iss": "demo", "sub": "alice", "exp": time.time() + 600}, site.call("token_secret"))
            yield "A shop's token in place of a key", under_load(server, f"--header=Authorization: Bearer {token}")
        for title, provider, url in (("Ollama", "ollama", endpoint[:-3]), ("Responses", "openai-responses", endpoint)):
            site.use_model(url, provider)
            with site.serving() as server:
                yield f"The {title} provider", under_load(server)
        site.use_model(endpoint)
        with site.serving(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint[:-3]) as server:
            yield "Telemetry on", under_load(server)
        site.call("budget")
        with site.serving() as server:
            yield "Caps for the shop and the customer", under_load(server)


def single_requests(endpoint: str) -> Rows:
    """The model answers at once, so the time is all Chatsite's."""
    with servers.site(AI_OPTIONS='{"seconds_per_word": 0}', CHAT_CACHE_SECONDS="0") as site:
        started = time.perf_counter()
        with site.serving() as server, client_of(server) as client:

            def ask(text: str, conversation: str | None = None) -> dict:
                return client.post(
                    "/api/chat", json={"message": text, "conversationId": conversation, "stream": False}
                ).json()

            def approve() -> None:
                asked = ask("Change the address of ORD-1002 to 1 High Street, Leeds")["approvals"][0]
                client.post(f"/api/approvals/{asked['approvalId']}", json={"approve": True})

            long = ask("Where is ORD-1001?")["conversationId"]
            yield "From `serve` to the first answer", f"{time.perf_counter() - started:.1f} s"
            yield "A whole turn, with an instant model", f"{median_ms(lambda: ask('Where is ORD-1001?')):.0f} ms"
            for _ in range(50):
                ask("Where is ORD-1001?", long)
            yield (
                "The same in a conversation of 200 messages",
                f"{median_ms(lambda: ask('Where is ORD-1001?', long)):.0f} ms",
            )
            yield "Asking for an action and approving it", f"{median_ms(approve):.0f} ms"
            yield (
                "A turn that searches the help centre",
                f"{median_ms(lambda: ask('What is your return policy?')):.0f} ms",
            )
            yield "REST: 50 messages", f"{median_ms(lambda: client.get(f'/api/conversations/{long}/messages')):.0f} ms"
            yield "REST: 50 conversations", f"{median_ms(lambda: client.get('/api/conversations')):.0f} ms"
        yield "The 114 bundled evals, with an instant model", timed(site, "run_evals")


def large_database(endpoint: str) -> Rows:
    with servers.site() as site:
        site.use_model(endpoint)
        site.call("history")
        with site.serving() as server:
            yield "1,000,000 messages and 100,000 orders stored", under_load(server)
        (keys := site.folder / "keys").write_text(json.dumps(site.call("tenants", 1000)))
        with site.serving() as server, client_of(server) as client:
            yield "With 1,000 tenants too, each turn from another", under_load(server, "--keys", str(keys))
            for who, session in site.call("sessions").items():
                client.cookies["sessionid"] = session
                links = re.findall(
                    r'href="(/admin/\w+/\w+/(?:\?figure=\w+&amp;since=[\d-]+[^"]*?)?)"', client.get("/admin/").text
                )
                pages = {"/admin/", *(link.replace("&amp;", "&") for link in links if "&amp;on=" not in link)}
                times = {page: median_ms(lambda page=page: client.get(page), 2) for page in pages}
                slowest = max(times, key=times.get)
                lists = f"slowest of {len(pages) - 1} lists {times[slowest]:.0f} ms ({slowest.split('/')[-2]})"
                yield f"The admin on that database, for {who}", f"dashboard {times['/admin/']:.0f} ms, {lists}"


def rows() -> Rows:
    with servers.model_server() as endpoint:
        for part in (variations, large_database, single_requests):
            yield from part(endpoint)
