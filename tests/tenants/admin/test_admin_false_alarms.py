"""The check for stale forms lets ordinary work through, and reaches any client that reads a form."""

import re

from orders.data import ItemData
from orders.models import Order, OrderItem
from tests.support.clients.admin import HELD_BACK, REFUSED, reimport, stored, url
from tests.support.clients.pages import Page


def test_going_back_to_a_form_that_was_saved_and_editing_more_is_no_conflict(owner, order):
    form, typed = Page(owner, url(Order, order.pk, "change")), {"carrier": "DHL", "items-0-quantity": "7"}
    form.send(**typed)
    assert "changed successfully" in form.send(**typed, tracking_number="T1").text
    assert stored(order, "carrier", "tracking_number") == ("DHL", "T1")


def test_a_client_that_sends_back_only_the_hidden_inputs_and_its_own_values_is_checked(owner, order):
    form = Page(owner, url(Order, order.pk, "change"))
    hidden = dict(re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form.response.text))
    visible = {name: value for name, value in form.fields.items() if not name.startswith("_")}
    Order.objects.update(status="cancelled")
    assert HELD_BACK in owner.post(form.path, data=hidden | visible).text
    assert stored(order, "status") == ("cancelled",)


def test_the_question_about_deleting_many_rows_can_be_sent_back_and_notices_a_change(owner, order, monkeypatch):
    monkeypatch.setattr("chatsite.tenants.storage.batches.SIZE", 2)
    reimport(order, *(ItemData(f"Mug {number}", f"M{number}", 1) for number in range(100)))
    everything = {"_selected_action": list(Order.objects.values_list("pk", flat=True))}
    asked = Page(owner, url(Order)).act("delete_selected", order, select_across="1")
    assert len(asked.fields["_stamp"][0]) < 1000  # A form's size is limited, and there may be 10,000 rows.
    OrderItem.objects.filter(sku="M7").update(quantity=2)
    refused = asked.send(**everything).text
    assert REFUSED in refused and "“ORD-1002”: It has changed." in refused
    Page(owner, url(Order)).act("delete_selected", order, select_across="1").send(**everything)
    assert not Order.objects.exists()


def test_a_pop_up_that_is_sent_twice_still_gives_its_row_to_the_form_that_opened_it(owner):
    form = Page(owner, "/admin/tenants/customer/add/?_to_field=id&_popup=1")
    for _ in range(2):
        answer = form.send(external_id="newcomer").response.text
        assert "data-popup-response" in answer and "newcomer" in answer
