from datetime import date
from decimal import Decimal

import pytest

from orders.calculations.lines import lines_of

HEADER = (
    "Name,Email,Financial Status,Fulfillment Status,Fulfilled at,Refunded Amount,Lineitem quantity,Lineitem name,"
    "Lineitem requires shipping,Lineitem fulfillment status\n"
)


def order(number=1, paid="paid", sent="fulfilled", refunded="0.00", lines=("3,Mug,true,fulfilled",)):
    first, *others = lines
    own = f"#{number},a@example.com,{paid},{sent},2026-12-28 10:00:00 -0500,{refunded},{first}\n"
    return own + "".join(f"#{number},a@example.com,,,,,{line}\n" for line in others)


def test_a_line_that_was_never_sent_is_not_with_the_customer(imported):
    imported(imported.sample("size_swapped"))
    lines = lines_of(imported["#2101"], [], [])
    assert [(line.item.sku, line.with_customer) for line in lines] == [("SC-1", 1), ("RS-S", 0), ("RS-M", 1)]


def test_the_whole_order_is_read(imported):
    imported(imported.sample("shopify"))
    refunded, discounted = imported["#1045"], imported["#1049"]
    assert (refunded.status, [refund.amount for refund in refunded.refunds]) == ("shipped", [Decimal("19.50")])
    assert (discounted.discount, discounted.shipping_cost) == (Decimal("3.53"), Decimal("6.95"))
    assert discounted.subtotal - discounted.discount + discounted.shipping_cost + discounted.tax == discounted.total
    newest = imported["#1052"]
    assert (newest.payment_method, newest.source_id, newest.refunds) == ("Shopify Payments", "6101041360481", [])
    assert (newest.address.city, newest.address.postcode, newest.address.country) == ("San José", "95112", "US")
    assert [item.shipped_quantity for item in imported["#1047"].items] == [12, 0, 0]


def test_statuses(imported):
    cases = {
        ("expired", "unfulfilled", "1,Mug,true,pending"): "awaiting_payment",
        ("unpaid", "unfulfilled", "1,Mug,true,pending"): "awaiting_payment",
        ("voided", "unfulfilled", "1,Mug,true,pending"): "cancelled",
        ("refunded", "restocked", "1,Mug,true,restocked"): "cancelled",
        ("pending", "fulfilled", "1,Mug,true,fulfilled"): "shipped",
        ("paid", "fulfilled", "1,Gift card,false,fulfilled"): "completed",
        ("paid", "fulfilled", "1,Gift card,false,fulfilled", "1,Mug,true,fulfilled"): "shipped",
        ("paid", "partial", "1,Gift card,false,fulfilled", "1,Mug,true,pending"): "processing",
    }
    imported(HEADER + "".join(order(n, paid, sent, lines=lines) for n, (paid, sent, *lines) in enumerate(cases, 1)))
    assert imported.statuses() == {f"#{n}": status for n, status in enumerate(cases.values(), 1)}
    assert (imported["#6"].parcels, imported["#8"].parcels) == ([], [])


def test_an_order_that_was_stored_as_shipped_loses_its_parcel_once_it_is_completed(imported):
    imported("number,email,status,shipped_at\n#1,a@example.com,shipped,2026-12-28\n")
    imported(HEADER + order(lines=["1,Gift card,false,fulfilled"]))
    assert (imported["#1"].status, imported["#1"].parcels) == ("completed", [])


@pytest.mark.postgresql
def test_the_refunded_total_neither_loses_nor_doubles_refunds(imported):
    listed = '"[{""amount"": 10, ""refunded_at"": ""2026-12-30"", ""items"": [{""name"": ""Mug""}]}]"'
    imported(f"number,email,status,refunds\n#1,a@example.com,shipped,{listed}\n")
    first = imported["#1"].refunds
    for total, amounts in (("10.00", [10]), ("25.50", [10, 15.5]), ("25.50", [10, 15.5]), ("10.00", [10, 15.5])):
        imported(HEADER + order(refunded=total))
        assert [refund.amount for refund in imported["#1"].refunds] == amounts
    assert imported["#1"].refunds[:1] == first


@pytest.mark.postgresql
def test_a_later_export_updates_each_line(imported):
    for sent, line, count in (
        ("unfulfilled", "pending", 0),
        ("partial", "partial", None),
        ("fulfilled", "fulfilled", 3),
    ):
        imported(HEADER + order(sent=sent, lines=[f"3,Mug,true,{line}"]))
        assert [item.shipped_quantity for item in imported["#1"].items] == [count]


def test_joined_exports_that_count_a_line_differently_do_not_double_it(imported):
    earlier, later = (
        ["1,Mug,true,fulfilled", f"2,Pan,true,{pan}", "1,Lid,true,pending"] for pan in ("pending", "fulfilled")
    )
    imported(HEADER + order(sent="partial", lines=earlier) + HEADER + order(sent="partial", lines=later))
    assert [item.shipped_quantity for item in imported["#1"].items] == [1, 2, 0]


@pytest.mark.parametrize(("zone", "days"), [("America/Los_Angeles", [27, 27, 27, 28]), ("UTC", [28, 28, 28, 28])])
def test_times_with_an_offset_become_the_shops_days(imported, zone, days):
    imported.set_zone(zone)
    times = ["2026-12-28 01:00:00 -0500", "2026-12-28T03:00:00Z", "28/12/2026 1:00 PM +09:00", "2026-12-28 01:00"]
    imported("number,status,placed_at\n" + "".join(f"A-{n},shipped,{time}\n" for n, time in enumerate(times)))
    assert [imported[f"A-{n}"].placed_at for n in range(4)] == [date(2026, 12, day) for day in days]


def test_an_id_that_a_spreadsheet_rounded_is_left_out(imported):
    imported("Name,Financial Status,Fulfillment Status,Id\n#1,paid,fulfilled,6.10104E+12\n")
    assert imported["#1"].source_id is None


def test_orders_that_no_customer_can_reach_are_named(imported):
    phone_only = (
        (HEADER + order(1) + order(2) + order(3)).replace("#2,a@example.com", "#2,").replace("#3,a@example.com", "#3,")
    )
    for _ in range(2):
        assert "No customer can reach 2 orders with neither a customer id nor an e-mail address: #2, #3." in imported(
            phone_only
        )
    imported(HEADER + order(2))
    assert "e-mail address: #3." in imported(phone_only)


def test_joined_exports_may_differ_in_the_refunded_total(imported):
    imported(HEADER + order() + HEADER + order(paid="partially_refunded", refunded="8.00"))
    assert [refund.amount for refund in imported["#1"].refunds] == [8]


def test_what_was_handed_over_in_the_shop_is_delivered(imported):
    imported(
        "Name,Financial Status,Fulfillment Status,Fulfilled at,Source,Shipping Method,Shipping Address1\n"
        "#1,paid,fulfilled,2026-12-28,pos,,\n#2,paid,fulfilled,2026-12-28,web,Local Pickup,\n"
        "#3,paid,fulfilled,2026-12-28,pos,,1 Old Road\n#4,paid,fulfilled,2026-12-28,web,Pickup point,1 Old Road\n"
        "#5,paid,unfulfilled,,pos,,\n"
    )
    statuses = [imported[f"#{number}"].status for number in range(1, 6)]
    assert statuses == ["delivered", "delivered", "shipped", "shipped", "processing"]
    assert (imported["#1"].shipped_at, imported["#1"].delivered_at) == (None, date(2026, 12, 28))
