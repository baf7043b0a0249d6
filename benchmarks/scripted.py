"""The scripted provider's CPU time for one model call, and how often it picks a fitting tool.

    python benchmarks/scripted.py [FILE...]

Each FILE is one of Bitext's customer-support sets in Rasa's YAML format.
"""

import asyncio
import json
import os
import random
import re
import sys
import time
from pathlib import Path

import django
import yaml

sys.path.insert(0, str(Path(__file__).parent.parent))
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatsite.settings")
django.setup()

from agents import registry  # noqa: E402
from agents.core import ChatRequest, Message, ModelSpec, ToolCall, complete  # noqa: E402
from agents.providers.scripted import ScriptedChat  # noqa: E402
from agents.providers.scripted.dialogue import current_task, read_turns  # noqa: E402

SPEC = ModelSpec("scripted", options={"seconds_per_word": 0})
TOOLS = tuple(registry.tools.values())
HELP, LOOK_UPS = {"search_help_center"}, {"get_order_status", "list_my_orders"}
# The tools that fit each of Bitext's intents. Any other intent is a question for the help centre.
FITTING = {
    "cancel_order": {"cancel_order"},
    "change_order": {"change_order_items", "exchange_items", "ask_staff"},
    "change_shipping_address": {"change_shipping_address"},
    "set_up_shipping_address": {"change_shipping_address"} | HELP,
    "track_order": LOOK_UPS,
    "track_refund": LOOK_UPS,
    "delivery_period": LOOK_UPS | HELP,
    "get_refund": {"start_return"},
    "contact_human_agent": {"transfer_to_human"},
    "contact_customer_service": {"transfer_to_human"} | HELP,
    "review": {"ask_staff"} | HELP,
    "place_order": {"search_products"} | HELP,
    **{intent: {"ask_staff"} for intent in ("check_invoice", "get_invoice", "complaint", "payment_issue")},
}


def noise(words: int) -> str:
    return " ".join("".join(random.choices("acerst", k=7)) for _ in range(words))


def longest_conversation() -> list[Message]:
    """Long messages of unknown words, each answering a question about the longest list of orders."""
    orders = [
        {"order_number": f"A-{number}", "status": "delivered", "item_names": [noise(7) for _ in range(4)]}
        for number in range(20)
    ]
    call = ToolCall("list_my_orders")
    listing = Message("tool", json.dumps({"order_count": 20, "orders": orders}), call_id=call.id, tool=call.name)
    messages = [Message("user", f"return {noise(500)}"), Message("assistant", calls=(call,)), listing]
    for _ in range(5):
        messages += [Message("assistant", "Which order do you mean?"), Message("user", noise(500))]
    return messages


async def milliseconds(messages: list[Message]) -> float:
    provider, request = ScriptedChat(SPEC), ChatRequest(tuple(messages), SPEC, tools=TOOLS)
    began = time.process_time()
    for _ in range(20):
        await complete(provider, request)
    return (time.process_time() - began) * 1000 / 20


def fits(path: str) -> list[bool]:
    results = []
    for entry in yaml.safe_load(Path(path).read_text())["nlu"]:
        for line in entry["examples"].splitlines() if "intent" in entry else ():
            text = re.sub(r"\[([^\]]*)\](\([^)]*\)|\{[^}]*\})", r"\1", line.removeprefix("- "))
            intent = current_task(read_turns([Message("user", text)]), TOOLS).intent
            results.append(bool(intent) and intent.tool in FITTING.get(entry["intent"], HELP))
    return results


if __name__ == "__main__":
    random.seed(1)
    print(f"A first question: {asyncio.run(milliseconds([Message('user', 'where is my stuff')])):.2f} ms")
    print(f"The longest conversation that it reads: {asyncio.run(milliseconds(longest_conversation())):.1f} ms")
    for path in sys.argv[1:]:
        results = fits(path)
        print(f"{path}: {sum(results) / len(results):.1%} of {len(results):,}")
