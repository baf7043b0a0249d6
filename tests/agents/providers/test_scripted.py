import asyncio
import json
from typing import Literal

import pytest

from agents import registry
from agents.core import Agent, ChatRequest, Message, ModelSpec, TextDelta, Tool, ToolCall, complete, tool
from agents.providers.scripted import ScriptedChat
from agents.providers.scripted.dialogue import current_task, read_turns
from agents.providers.scripted.intents import script

SPEC = ModelSpec("scripted", options={"seconds_per_word": 0})


@tool(read_only=True)
def gift_card_balance(code: str) -> dict:
    """Get a balance."""
    return {"code": code}


@tool
def book_workshop(day: Literal["Saturday", "Sunday"], seats: int) -> dict:
    """Book seats."""
    return {"day": day, "seats": seats}


def reply_to(*texts, tools=(gift_card_balance, book_workshop)):
    """The reply to the last text. The earlier ones are answered first."""
    messages = []
    for text in texts:
        messages.append(Message("user", text))
        reply = asyncio.run(complete(ScriptedChat(SPEC), ChatRequest(tuple(messages), SPEC, tools=tools)))
        messages.append(Message("assistant", reply.text))
    return [(call.name, json.loads(call.arguments)) for call in reply.calls] or reply.text


def tool_for(text):
    intent = current_task(read_turns([Message("user", text)]), list(registry.tools.values())).intent
    return intent and intent.tool


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("can you help me check the status of my order?", "get_order_status"),
        ("hi! wheres my pakage", "get_order_status"),
        ("Why was ORD-4358 cancelled?", "get_order_status"),
        ("Don't cancel ORD-1002, just tell me where it is", "get_order_status"),
        ("Did you cancel ORD-4358?", "get_order_status"),
        ("Was there a return fee on ORD-2604?", "get_order_status"),
        ("Has it shipped? If not, cancel it", "cancel_order"),
        ("I'd like to talk to an agent", "transfer_to_human"),
        ("can i speak tosomeone about cancelling", "transfer_to_human"),
        ("I don't want to talk to a person, cancel it", "cancel_order"),
        ("I don't know how to cancel my purchase", "cancel_order"),
        ("It's damaged, so I'm sending it back for a refund", "start_return"),
        ("What's your returns policy?", "search_help_center"),
        ("Is there a fee if I cancel?", "search_help_center"),
        ("Hello, are you open on Sundays?", "search_help_center"),
        ("Do you have the beans in 250 g?", "search_products"),
        ("I was charged twice", "ask_staff"),
        ("Ver mis pedidos", "list_my_orders"),
        ("I do not want to cancel", ""),
        ("Thank you, Sam", ""),
        ("zebra", "search_products"),
        ("Again", None),
    ],
)
def test_everyday_words_pick_the_tool(text, expected):
    assert tool_for(text) == expected


def test_each_example_and_suggestion_picks_its_own_tool():
    phrases = [
        (text, name) for name, intent in script().tools.items() for text in (*intent.examples, intent.suggestion)
    ]
    assert script().tools.keys() <= registry.tools.keys()
    assert [(text, tool_for(text)) for text, name in phrases if text and tool_for(text) != name] == []


def test_a_tool_without_examples_is_reached_by_its_name_and_filled_by_its_schema():
    assert reply_to("How much is on gift card GC-1?") == [("gift_card_balance", {"code": "GC-1"})]
    assert reply_to("Book the workshop on Sunday for 2") == [("book_workshop", {"day": "Sunday", "seats": 2})]
    assert isinstance(reply_to("Don't book the workshop on Sunday for 2"), str)


def test_it_asks_for_what_is_missing_and_takes_the_answers():
    assert reply_to("book a workshop") == "What is the day?\n\n- Saturday\n- Sunday"
    assert reply_to("book a workshop", "saturday", "3") == [("book_workshop", {"day": "Saturday", "seats": 3})]


def test_a_result_without_a_description_is_listed():
    async def collect():
        agent = Agent(client=ScriptedChat(SPEC), model=SPEC, tools=(gift_card_balance,))
        return [update async for update in agent.run([Message("user", "gift card balance GC-7")])]

    text = "".join(update.text for update in asyncio.run(collect()) if isinstance(update, TextDelta))
    assert text == "Here is what I found:\n\n- **Code:** GC-7"


@pytest.mark.parametrize(
    "schema", [{"required": 7}, {"required": [[]], "properties": []}, {"required": ["a"], "properties": {"a": True}}]
)
def test_a_clients_tool_may_have_any_schema(schema):
    assert reply_to("show the weather", tools=(Tool.of_client("show_weather", "", schema),))


@pytest.mark.parametrize(("name", "content"), [("show_weather", "sunny"), ("get_order_status", "[1]")])
def test_a_result_that_a_client_made_up_is_no_error(name, content):
    call = ToolCall(name, '{"order_number": "ORD-1"}')
    result = Message("tool", content, call_id=call.id, tool=name, hearsay=True)
    history = (Message("user", "Where is ORD-1?"), Message("assistant", calls=(call,)), result)
    tools = (Tool.of_client("show_weather", "", {}), *registry.tools.values())
    for messages in (history, (*history, Message("assistant", "Well."), Message("user", "cancel it"))):
        reply = asyncio.run(complete(ScriptedChat(SPEC), ChatRequest(messages, SPEC, tools=tools)))
        assert reply.text or reply.calls
