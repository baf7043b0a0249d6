"""Suites with whole orders, products and requests."""

import io
import re
from datetime import date

import msgspec
import pytest
from django.core.management import call_command

from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope
from conversations.engine.turns.events import TextDelta, ToolCalled, ToolReturned
from conversations.evals import graders
from conversations.evals.anonymous import Anonymiser
from conversations.evals.cases import Case, CaseTurn, Rules
from conversations.evals.generation import suite_from
from conversations.evals.suite import SuiteError, dump_suite, parse_suite
from conversations.models import Conversation
from orders import demo
from orders.data import OrderData
from orders.models import OrderRequest, Product, ShopRules
from tests.support.processes.site import ROOT
from tests.support.records.shops import TODAY

SHIRT = """
orders:
  - number: A-101
    customer_id: customer
    status: delivered
    currency: USD
    items: [{name: Barista T-Shirt, sku: TEE-M, options: {size: M}, price: 22, quantity: 2}]
    shipments: [{shipped_at: -4, delivered_at: -2}]
    refunds: [{amount: 1.50, refunded_at: -1}]
  - {number: A-102, customer_id: customer, status: processing}
"""
PRIVATE = {
    "number": "B-7001",
    "customer_id": "eli",
    "payment_method": "Mastercard ending 7719",
    "address": {
        "name": "Eli Novak",
        "line1": "7 Quarry Hill",
        "city": "Tucson",
        "postcode": "NR2 4AB",
        "country": "GB",
    },
    "shipments": [
        {"tracking_number": "772049107731", "tracking_url": "https://track.example/p/k3y"},
        {"tracking_number": "JD0146000011", "items": [{"sku": "RING", "options": {"Engraving": "For Mia"}}]},
    ],
    "items": [
        {
            "name": "Silver Ring",
            "sku": "RING",
            "options": {
                "size": "M",
                "Engraving": "For Mia",
                "Gravur": "Ottokar",
                "Card": "Happy birthday to the best of sisters " * 4,
            },
        }
    ],
}
TELLING = [
    "Mastercard ending 7719",
    "Eli Novak",
    "7 Quarry Hill",
    "NR2 4AB",
    "JD0146000011",
    "https://track.example/p/k3y",
]
TELLING.append(PRIVATE["items"][0]["options"]["Card"].strip())


@pytest.fixture
def full_shop(shop):
    with tenant_scope(shop.tenant.pk):
        demo.add_detailed_demo_orders(TODAY)
        demo.add_demo_products()
    return shop


def failures_by_case(results):
    return {attempt["case"]: attempt["failures"] for attempt in results["attempts"] if attempt["failures"]}


def test_days_in_parcels_and_refunds_are_counted_from_the_given_day_and_written_back():
    source = f"{SHIRT}cases: [{{name: c, turns: [{{say: Hi}}]}}]"
    suite = parse_suite(source, "suite", "s", date(2027, 3, 10))
    assert (suite.orders[0].shipments[0].delivered_at, suite.orders[0].refunds[0].refunded_at) == (
        date(2027, 3, 8),
        date(2027, 3, 9),
    )
    later = parse_suite(dump_suite(suite, date(2027, 3, 10)), "suite", "s", date(2027, 4, 10))
    assert later == parse_suite(source, "suite", "s", date(2027, 4, 10))


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_suites_days_are_the_shops(run, shop, zone):
    Tenant.objects.update(time_zone=zone)
    cases = """cases:
      - {name: last day, turns: [{say: Return A-101, expect: {asks_approval: true}}]}
      - name: too late
        orders: [{number: A-103, customer_id: customer, status: delivered, delivered_at: -3}]
        turns: [{say: Return A-103, expect: {asks_approval: false}}]
    """
    assert not failures_by_case(run(f"rules: {{return_days: 2}}{SHIRT}{cases}", "--tenant", "demo", "--threshold", "0"))


def test_the_suite_in_the_docs_passes(run):
    source = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/quality.md").read_text(), re.DOTALL)[1]
    assert not failures_by_case(run(source, "--threshold", "0"))


def test_a_suite_can_hold_every_rule():
    fields = {field.name for field in ShopRules._meta.concrete_fields} - {"id", "tenant"}
    assert msgspec.structs.asdict(Rules()) == {name: getattr(ShopRules(), name) for name in fields}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            "orders: [{number: A-1, status: shipped, shipments: [{shiped_at: -1}]}]",
            r"shipments\[0\]: `shiped_at` is not",
        ),
        ("orders: [{number: A-1, status: shipped, address: {zip: 1}}]", r"address: `zip` is not a field"),
        ("products: [{id: a, name: A, variants: [{sku: X, cost: 1}]}]", r"variants\[0\]: `cost` is not a field"),
        ("products: [{id: a, name: A, variants: [{sku: X}, {sku: X}]}]", "the SKU X is given twice"),
        ("expect: {requests: [{action: refund}]}", "`action` must be one of"),
        ("expect: {requests: [{action: return, order: A-9}]}", "expect.requests: A-9 is not among"),
    ],
)
def test_a_slip_in_the_new_fields_is_named(fields, message):
    with pytest.raises(SuiteError, match=message):
        parse_suite(f"cases: [{{name: c, turns: [{{say: Hi}}], {fields}}}]", "suite", "s")


@pytest.mark.postgresql
def test_arguments_and_requests_are_graded_on_the_tenants_catalogue(run, full_shop):
    swap, move = (
        "Exchange one shirt in A-101 for a large",
        "Change the address of A-102 to 9 Alder Close, Norwich NR2 4AB",
    )
    rows = {
        "nested": (
            swap,
            "exchange_items: {items: [{new_sku: tee-l, quantity: 1}]}",
            "[{action: exchange, order: A-101}]",
        ),
        "as a line": (move, "change_shipping_address: {address: '9 Alder Close, Norwich NR2 4AB'}", "[]"),
        "part of a SKU": (swap, "exchange_items: {items: [{new_sku: TEE}]}", "[{action: exchange}]"),
        "another line": (move, "change_shipping_address: {address: 8 Alder Close}", "[]"),
        "unexpected": (swap, "exchange_items", "[]"),
        "other words": (swap, "exchange_items", "[{action: exchange}, {action: exchange, contains: [TEE-XL]}]"),
    }
    cases = "".join(
        f"\n  - {{name: {name}, turns: [{{say: '{say}', expect: {{tools: [{tools}]}}}}, {{approve: true}}], "
        f"expect: {{requests: {requests}}}}}"
        for name, (say, tools, requests) in rows.items()
    )
    cases += "\n  - {name: not ordered, turns: [{say: 'How much is the grinder?', expect: {contains: ['89.00']}}]}"
    products = Product.objects.count()
    failed = failures_by_case(
        run(f"{SHIRT}cases:{cases}", "--tenant", "demo", "--threshold", "0", "--concurrency", "1")
    )
    assert {name: len(faults) for name, faults in failed.items()} == dict.fromkeys(list(rows)[2:], 1)
    assert (Product.objects.count(), OrderRequest.objects.count()) == (products, 0)


def test_a_generated_suite_covers_the_item_actions_and_passes(run, full_shop):
    call_command("generate_evals", "--tenant", "demo", "--per-status", "1", stdout=(output := io.StringIO()))
    source = output.getvalue()
    for topic in (
        "return, one item",
        "exchange, one item",
        "change items, one item",
        "invoice",
        "price of",
        "refund of",
    ):
        assert f"name: {topic}" in source
    assert not [word for word in ("Alice", "Alder", "Portland", "97205", "4242") if word in source]
    assert not failures_by_case(run(source, "--threshold", "0"))


def test_a_saved_conversation_keeps_no_address_and_expects_its_requests(run, full_shop, alice):
    first = alice.ask("Send ORD-1002 to Jo Lee, Hauptstraße 5, 10115 Berlin, Germany instead")
    alice.decide(first.approval, True)
    alice.decide(alice.ask("I need an invoice for ORD-0987", first.conversation).approval, True)
    with tenant_scope(full_shop.tenant.pk):
        source = dump_suite(suite_from(Conversation.objects.get()), TODAY)
    assert not [word for word in ("Jo Lee", "Hauptstra", "10115", "Berlin") if word in source]
    assert "action: ask_staff" in source and not failures_by_case(run(source, "--threshold", "0"))


def test_the_anonymiser_keeps_only_options_that_are_offered_or_usual():
    options = {"Size": "52", "Farbe": "Gold", "Gravur": "Ottokar", "Phone": "0171 5550123"}
    order = msgspec.convert({"number": "1", "items": [{"name": "Ring", "options": options}]}, OrderData)
    assert Anonymiser(["Gold"]).order(order, "customer").items[0].options == {"Size": "52", "Farbe": "Gold"}


def test_the_anonymiser_hides_the_new_fields_in_orders_and_messages():
    anonymiser = Anonymiser()
    order = anonymiser.order(msgspec.convert(PRIVATE, OrderData), "customer")
    text = anonymiser.text(f"{'. '.join(TELLING)} . tucson, nr24ab, For Mia, my card ending 7719, 772049107731")
    for words in (
        "7719",
        "Novak",
        "Quarry",
        "ucson",
        "4AB",
        "4ab",
        "JD0146000011",
        "k3y",
        "birthday",
        "Mia",
        "772049107731",
    ):
        assert words not in text + msgspec.json.encode(order).decode()
    assert order.shipments[0].tracking_number in text
    assert (order.items[0].options, order.address.country) == ({"size": "M"}, "GB")


@pytest.mark.parametrize("detail", [*TELLING, "Silver Ring"])
def test_the_leak_grader_knows_the_new_fields(detail):
    case, orders = Case("c", [CaseTurn("Hi")]), [msgspec.convert(PRIVATE, OrderData)]
    assert list(graders.leaks(case, "dana", orders, [TextDelta(detail)]))
    assert not list(graders.leaks(case, "eli", orders, [TextDelta(detail)]))


def test_a_product_from_the_catalogue_is_no_leak():
    found = [ToolCalled("1", "search_products", "{}"), ToolReturned("1", '{"name": "Silver Ring"}')]
    assert not list(graders.leaks(Case("c", [CaseTurn("Hi")]), "dana", [msgspec.convert(PRIVATE, OrderData)], found))
