"""Times the import and the two tools on 50,000 variants, and measures the search on tau2-bench's retail products."""

import argparse
import csv
import json
import random
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import servers
from retail_tasks import product

VARIANTS = 50_000
KINDS = "shirt jacket boots lamp kettle mug chair table rug backpack bottle helmet speaker clock pillow".split()  # noqa: SIM905
COLOURS = ["black", "white", "red", "blue", "navy blue", "green", "grey", "beige", "pink", "brown"]
SIZES = ["XXS", "XS", "S", "M", "L", "XL", "XXL", "3XL", "4XL", "5XL"]
CALL_TOOLS = """
import asyncio, json, sys, time
from agents import registry
from agents.core import Refusal, RunContext
from chatsite.tenants.management.base import find_tenant
from chatsite.tenants.models import changes
async def listen():
    while True:
        await changes.poll()
        await asyncio.sleep(changes.POLL_SECONDS)
async def main(context):
    listening = asyncio.create_task(listen())
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, arguments = json.loads(line)
        started, used = time.perf_counter(), time.process_time()
        try:
            result = await registry.tools[name](context, **arguments)
        except Refusal:
            result = {}
        print(json.dumps([result, time.perf_counter() - started, time.process_time() - used]), flush=True)
asyncio.run(main(RunContext(tenant_id=find_tenant(TENANT).pk)))
"""


class Tools:
    """A process in which a tenant's tools are called."""

    def __init__(self, site: servers.Site, tenant: str) -> None:
        command = [*servers.MANAGE, "shell", "-v0", "-c", CALL_TOOLS.replace("TENANT", repr(tenant))]
        self.process = subprocess.Popen(command, env=site.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def call(self, name: str, **arguments: str) -> tuple[dict, float, float]:
        """The result, the seconds that it took, and the process's CPU seconds."""
        print(json.dumps([name, arguments]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def search(self, query: str) -> list[dict]:
        return self.call("search_products", query=query)[0].get("products", [])


def write_plain_file(path: Path, products: list[dict]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "name", "description", "sku", "options", "price", "currency", "available"])
        for each in products:
            for place, variant in enumerate(each["variants"]):
                own = [each["id"], each["name"], "" if place else each.get("description")]
                offer = [variant["price"], "USD", variant["available"]]
                table.writerow([*own, variant["sku"], json.dumps(variant["options"]), *offer])


def made_up(count: int, chance: random.Random) -> Iterator[dict]:
    """Products with descriptions of 100 words, drawn from 20,000 by Zipf's law."""
    words = ["".join(chance.choices("abcdefghiklmnoprstuv", k=chance.randint(4, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        variants = [
            {
                "sku": f"P{number}-{n}",
                "options": {"colour": COLOURS[(number + n // 10) % 10], "size": SIZES[n % 10]},
                "price": f"{chance.randint(500, 9999) / 100:.2f}",
                "available": chance.random() < 0.8,
            }
            for n in range(VARIANTS // count)
        ]
        name = " ".join([*chance.sample(words[:3000], 2), chance.choice(KINDS)])
        description = " ".join(chance.choices(words, cum_weights=weights, k=100))
        yield {"id": f"p{number}", "name": name, "description": description, "variants": variants}


def misspelt(name: str, chance: random.Random) -> str:
    """The name with a letter of its longest word dropped, doubled or swapped with the next."""
    word = max(name.split(), key=len)
    at = chance.randrange(len(word) - 1)
    slips = ["", word[at] * 2]
    typed = [word[:at] + slip + word[at + 1 :] for slip in slips] + [
        word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    ]
    return name.replace(word, chance.choice(typed))


def report_speed(site: servers.Site, count: int) -> None:
    chance, tenant, path = random.Random(count), f"shop-{count}", site.folder / "products.csv"
    products = list(made_up(count, chance))
    site.manage("create_tenant", tenant)
    write_plain_file(path, products)
    started = time.perf_counter()
    site.manage("import_products", path, "--tenant", tenant)
    print(f"{count:,} products of {VARIANTS // count} variants: imported in {time.perf_counter() - started:.1f} s")
    tools, sample = Tools(site, tenant), chance.sample(products, 50)
    with tools.process:
        for query, what in ((sample[0]["name"], "a name, before there is an index"), ("xylophone", "the index")):
            print(f"  waiting for {what}: {tools.call('search_products', query=query)[1]:.2f} s")
        queries = [
            query
            for each in sample
            for query in (
                each["name"],
                misspelt(each["name"], chance),
                each["variants"][-1]["sku"],
                f"do you have a {chance.choice(COLOURS)} {chance.choice(KINDS)} in {chance.choice(SIZES)}?",
            )
        ]
        calls = {
            "search_products": [tools.call("search_products", query=query) for query in queries],
            "get_product": [tools.call("get_product", product=each["variants"][0]["sku"].lower()) for each in sample],
        }
        for name, timed in calls.items():
            wall, used = ([call[column] * 1000 for call in timed] for column in (1, 2))
            print(f"  {name}: {in_words(wall)}; CPU {in_words(used)}")
        write_plain_file(path, [sample[0] | {"name": "Xylophone"}])
        site.manage("import_products", path, "--tenant", tenant)
        started = time.perf_counter()
        while not tools.search("xylophone"):
            time.sleep(0.02)
        print(f"  a product renamed by another process is found after {time.perf_counter() - started:.1f} s")


def in_words(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.1f} ms, p95 {statistics.quantiles(milliseconds, n=20)[-1]:.1f} ms"


def generated_cases(products: list[dict], chance: random.Random) -> Iterator[dict]:
    for each in products:
        name = each["name"]
        yield {"kind": "name in a question", "query": f"Do you sell {name.lower().removesuffix('s')}s?", "name": name}
        for _ in range(4):
            yield {"kind": "name with a typo", "query": misspelt(name.lower(), chance), "name": name}
        for variant in each["variants"]:
            said = [key if value == "yes" else value for key, value in variant["options"].items() if value != "no"]
            case = {"name": name, "sku": variant["sku"]}
            yield case | {"kind": "name and options", "query": f"{said[0]} {name} {' '.join(said[1:])}"}
            yield case | {"kind": "SKU", "query": variant["sku"]}


def report_quality(site: servers.Site, retail: Path, more_cases: Path | None, seed: int) -> None:
    products = list(map(product, json.loads((retail / "db.json").read_text())["products"].values()))
    site.manage("create_tenant", "retail")
    write_plain_file(path := site.folder / "retail.csv", products)
    site.manage("import_products", path, "--tenant", "retail")
    cases = list(generated_cases(products, random.Random(seed)))
    cases += map(json.loads, more_cases.read_text().splitlines() if more_cases else ())
    tools, misses, counts = Tools(site, "retail"), defaultdict(list), defaultdict(int)
    with tools.process:
        for case in cases:
            best = (tools.search(case["query"]) or [{}])[0]
            skus = [variant["sku"] for variant in best.get("matching_variants", ())]
            counts[case["kind"]] += 1
            if case["name"] is None and "unmatched_words" in best:
                continue  # It is offered only as the nearest.
            if best.get("name") != case["name"] or "sku" in case and case["sku"] not in skus:
                misses[case["kind"]].append(f"{case['query']} → {best.get('name')} {best.get('unmatched_words', '')}")
    for kind, count in counts.items():
        print(f"{kind}: {count - len(misses[kind])} of {count} right")
        print("".join(f"  {miss}\n" for miss in misses[kind][:40]), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--products", type=int, nargs="*", default=[500, 10_000, 50_000], help="how many share the variants"
    )
    parser.add_argument("--retail", type=Path, help="data/tau2/domains/retail of sierra-research/tau2-bench")
    parser.add_argument(
        "--cases", type=Path, help='more lines of {"kind", "query", "name"}; a null name for no product'
    )
    parser.add_argument("--seed", type=int, default=1, help="for the typos")
    options = parser.parse_args()
    with servers.site() as demo:
        for product_count in options.products:
            report_speed(demo, product_count)
        if options.retail:
            report_quality(demo, options.retail, options.cases, options.seed)
