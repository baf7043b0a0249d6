"""Times loading a shop's data: order files of several kinds and sizes, and a large help centre."""

import csv
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import httpx
import openpyxl
import servers

SHOPIFY = servers.HERE.parent / "tests/data/orders/shopify.csv"
PLAIN = "number customer_id email status placed_at carrier total currency item_name item_quantity item_price".split()  # noqa: SIM905
TIME_SEARCH = """
import asyncio, statistics, sys, time
from agents.knowledge.search.index import search
from chatsite.tenants.management.base import find_tenant
async def measure(tenant):
    times = []
    for question in sys.stdin:
        started = time.perf_counter()
        await search(tenant, question, patient=True)
        times.append(time.perf_counter() - started)
    print(f"index built in {times[0]:.1f} s, a query takes {statistics.median(times) * 1000:.1f} ms", end=" ")
    print(f"(slowest {max(times[1:]) * 1000:.1f} ms)")
asyncio.run(measure(find_tenant("demo").pk))
"""


def plain_rows(orders: int) -> Iterator[list]:
    yield PLAIN
    for number in range(orders):
        order = [f"A-{100000 + number}", f"c{number % 40000}", f"c{number % 40000}@example.com", "shipped"]
        for item in range(1 + number % 2):
            yield [*order, f"2026-{1 + number % 12:02}-11", "UPS", 24.5, "USD", f"Item {item}", 1, 12.25]


def shopify_rows(orders: int) -> Iterator[list]:
    with SHOPIFY.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    yield header
    names = list(dict.fromkeys(row[0] for row in rows))
    for first in range(0, orders, len(names)):
        yield from ([f"#{100000 + first + names.index(row[0])}", *row[1:]] for row in rows)


def write(path: Path, rows: Iterator[list]) -> Path:
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    return path


def timed(site: servers.Site, *arguments: str | Path) -> str:
    started = time.perf_counter()
    process = subprocess.Popen([*servers.MANAGE, *arguments], env=site.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss >> 10} MB"


def beside_chats(site: servers.Site, server: servers.Server, *arguments: str | Path) -> str:
    with ThreadPoolExecutor(1) as pool:
        work, rounds = pool.submit(timed, site, *arguments), []
        while not work.done():
            rounds.append(server.drive("native", 5, 4))
    slowest, failed = max(each["first_token_p99_ms"] for each in rounds), sum(each["failed"] for each in rounds)
    return f"{work.result()}; chats meanwhile: slowest first token {slowest:.0f} ms, {failed} failed"


def orders(endpoint: str) -> Iterator[tuple[str, str]]:
    for title, name, rows in [
        ("Import 100,000 orders, plain CSV", "a.csv", plain_rows(100_000)),
        ("Import 100,000 orders, Shopify CSV", "a.csv", shopify_rows(100_000)),
        ("Import 100,000 orders, xlsx", "a.xlsx", plain_rows(100_000)),
        ("Import 1,000,000 orders, plain CSV", "a.csv", plain_rows(1_000_000)),
    ]:
        with servers.site() as site:
            site.use_model(endpoint)
            file = write(site.folder / name, rows)
            with site.serving() as server:
                yield title, beside_chats(site, server, "import_orders", file, "--tenant", "demo")
            if "Shopify" in title:
                yield "Export them", timed(site, "export_orders", "--tenant", "demo")


def articles() -> Iterator[tuple[str, str]]:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(30_000)]
    rarity = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def prose(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=rarity, k=length))

    with servers.site(AI_OPTIONS='{"seconds_per_word": 0}') as site:
        (folder := site.folder / "articles").mkdir()
        for number in range(10_000):
            (folder / f"{number}.md").write_text(f"# {prose(5)}\n\n{prose(120)}\n\n{prose(130)}")
        yield "Import 10,000 articles of 250 words", timed(site, "import_knowledge", folder, "--tenant", "demo")
        questions = "\n".join(prose(8) for _ in range(300))
        command = [*servers.MANAGE, "shell", "-v0", "-c", TIME_SEARCH]
        yield "Search them", subprocess.check_output(command, env=site.env, input=questions, text=True).strip()
        with site.serving() as server, httpx.Client(headers={"X-Api-Key": site.key}, timeout=60) as client:

            def ask(text: str) -> float:
                started = time.perf_counter()
                client.post(f"http://127.0.0.1:{server.port}/api/chat", json={"message": text}).raise_for_status()
                return (time.perf_counter() - started) * 1000

            ask("Where is ORD-1001?")
            with ThreadPoolExecutor(1) as pool:
                searching, others = pool.submit(ask, f"{prose(8)}?"), []
                while not searching.done():
                    others.append(ask("Where is ORD-1001?"))
            yield (
                "Other turns while the index is built",
                f"{statistics.median(others):.0f} ms, slowest {max(others):.0f} ms",
            )


def rows() -> Iterator[tuple[str, str]]:
    with servers.model_server() as endpoint:
        yield from orders(endpoint)
    yield from articles()
