"""The chat page on a network that loses requests, loses responses, and cuts or stalls streams."""

import pytest
from playwright.sync_api import expect

from chatsite.tenants.access.signin import signin_path
from conversations.engine.runs import upkeep
from conversations.models import Conversation, Handoff, Message, Run
from conversations.protocols import native
from orders.models import Order
from tests.support.clients.api import eventually
from tests.support.clients.browser import accessibility_faults, say
from tests.support.fakes.models import Gate, calls, says
from tests.support.fakes.relay import Relay

CANCEL = calls("cancel_order", order_number="ORD-1002")


@pytest.fixture
def page(page):
    page.clock.install()
    return page


@pytest.fixture
def network(page, shop, site):
    with Relay(site) as relay:
        page.goto(relay.url + signin_path(shop.customers["alice"]))
        yield relay
        relay.cut()
        relay.shutdown()


class Loss:
    """Loses the writes to a path, or only their responses, until it is ended."""

    def __init__(self, page, path, *, arrives):
        self.page, self.arrives, self.has_ended = page, arrives, False
        page.route(path, self._lose)

    def _lose(self, route):
        if self.has_ended or route.request.method == "GET":
            return route.continue_()
        if self.arrives:
            route.fetch()
        route.abort()

    def end(self):
        expect(self.page.get_by_text("We don't know yet")).to_be_visible()
        self.has_ended = True
        self.page.clock.fast_forward(3000)


def skip_pauses_until(page, check):
    eventually(lambda: check() or page.clock.fast_forward(500))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def questions():
    return list(Message.objects.filter(role="user").order_by("id").values_list("text", flat=True))


def test_an_answer_outlasts_a_long_cut_and_is_picked_up(page, network, model, monkeypatch):
    monkeypatch.setattr(native, "RESUMABLE_SECONDS", 0.01)
    model.will(["One moment. ", gate := Gate(), *CANCEL])
    say(page, "Cancel ORD-1002")
    expect(page.locator(".markdown")).to_have_text("One moment.")
    network.cut()
    expect(page.get_by_text("The connection was lost")).to_be_visible()
    assert not accessibility_faults(page)
    gate.open()
    eventually(lambda: Run.objects.get().status != "running")
    page.clock.fast_forward(60_000)
    network.mend()
    skip_pauses_until(page, page.locator(".card").count)
    expect(button(page, "Confirm")).to_be_enabled()
    expect(page.locator(".markdown")).to_have_text(["One moment."])
    expect(page.locator(".note")).to_have_count(0)
    assert questions() == ["Cancel ORD-1002"]


def test_the_button_picks_an_answer_up_at_once(page, network, model):
    model.will(says("One ", gate := Gate(), "two."))
    say(page, "Hello")
    expect(page.locator(".markdown")).to_have_text("One")
    # The page's own retries must go on failing until the very moment of the click.
    page.evaluate("""() => {
        const working = window.fetch;
        window.fetch = () => Promise.reject(new TypeError("Offline"));
        addEventListener("click", () => (window.fetch = working), true);
    }""")
    network.cut()
    expect(button(page, "Try again")).to_be_visible()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    gate.open()
    network.mend()
    button(page, "Try again").click()
    expect(page.locator(".markdown")).to_have_text(["One two."])
    assert questions() == ["Hello"]


def test_a_stream_that_stalls_is_picked_up(page, network, model):
    model.will(says("One ", gate := Gate(), "two."))
    say(page, "Hello")
    expect(page.locator(".markdown")).to_have_text("One")
    network.stall()
    gate.open()
    page.clock.fast_forward(13_000)
    expect(page.locator(".markdown")).to_have_text(["One two."])


def test_a_request_that_hangs_is_sent_again(page, network, model):
    held = []
    page.route("**/api/chat", lambda route: held.append(route.fetch()), times=1)
    say(page, "Hello")
    eventually(lambda: page.evaluate("true") and held)
    page.clock.fast_forward(13_000)
    expect(page.locator(".markdown")).to_have_text(["Hello there."])
    assert questions() == ["Hello"]


def test_a_proxys_error_page_is_no_refusal(chat, model):
    chat.route("**/api/chat", lambda route: route.fetch() and route.fulfill(status=504, body="Timeout"), times=2)
    say(chat, "Hello")
    skip_pauses_until(chat, chat.locator(".markdown").count)
    expect(chat.locator(".markdown")).to_have_text(["Hello there."])
    assert questions() == ["Hello"]


@pytest.mark.parametrize("arrives", [True, False])
def test_a_message_in_doubt_survives_a_reload_and_is_stored_once(chat, model, arrives):
    say(chat, "First")
    expect(chat.locator(".rating")).to_be_visible()
    model.will(CANCEL)
    loss = Loss(chat, "**/api/chat", arrives=arrives)
    say(chat, "Cancel ORD-1002")
    expect(chat.get_by_text("We don't know yet")).to_be_visible()
    chat.reload()
    loss.end()
    expect(button(chat, "Confirm")).to_be_enabled()
    expect(chat.locator(".question div")).to_have_text(["First", "Cancel ORD-1002"])
    assert questions() == ["First", "Cancel ORD-1002"]
    assert chat.evaluate("sessionStorage.length") == 0


def test_a_message_in_doubt_is_not_sent_as_the_next_customer(chat, shop, model):
    loss = Loss(chat, "**/api/chat", arrives=False)
    say(chat, "Private")
    expect(chat.get_by_text("We don't know yet")).to_be_visible()
    chat.goto(signin_path(shop.customers["bob"]))
    loss.has_ended = True
    say(chat, "Mine")
    expect(chat.locator(".rating")).to_be_visible()
    assert questions() == ["Mine"]


@pytest.mark.parametrize("arrives", [True, False])
def test_a_confirmation_in_doubt_says_so_and_finds_out(chat, arrives):
    say(chat, "Cancel ORD-1002")
    loss = Loss(chat, "**/api/approvals/*", arrives=arrives)
    button(chat, "Confirm").click()
    expect(chat.locator(".card")).to_contain_text("not yet known")
    expect(chat.get_by_text("Nothing is changed")).to_have_count(0)
    loss.end()
    expect(chat.locator(".card.completed")).to_contain_text("has been cancelled")
    expect(chat.locator(".note.error")).to_have_count(0)
    assert (Order.objects.get(number="ORD-1002").status, Run.objects.count()) == ("cancelled", 2)


def test_a_lost_stop_is_sent_again(chat, model):
    model.will(says("Half ", Gate()))
    say(chat, "Hello")
    expect(chat.locator(".markdown")).to_have_text("Half")
    loss = Loss(chat, "**/stop", arrives=False)
    button(chat, "Stop").click()
    loss.end()
    expect(chat.get_by_text("This answer was stopped.", exact=False).first).to_be_visible()


def test_asking_for_a_person_leaving_an_address_and_going_back_each_happen_once(chat, model):
    loss = Loss(chat, "**/api/handoffs", arrives=True)
    button(chat, "Talk to a person").click()
    expect(chat.get_by_text("We don't know yet")).to_be_visible()
    chat.reload()
    loss.end()
    button(chat, "Get the reply by e-mail").click()
    loss = Loss(chat, "**/handoff", arrives=True)
    button(chat, "Save").click()
    loss.end()
    expect(chat.get_by_text("We don't know yet")).to_be_hidden()
    loss = Loss(chat, "**/handoff", arrives=True)
    button(chat, "Back to the assistant").click()
    loss.end()
    expect(chat.locator(".event")).to_contain_text(["passed to our team", "also send our reply", "back with the AI"])
    assert (Conversation.objects.count(), Handoff.objects.count(), Message.objects.count()) == (1, 1, 3)


def test_a_rating_and_a_deletion_in_doubt_end_as_they_were_meant(chat, model):
    say(chat, "Hello")
    loss = Loss(chat, "**/rating", arrives=True)
    button(chat, "This answer helped").click()
    button(chat, "This answer didn't help").click()
    loss.end()
    eventually(lambda: chat.evaluate("true") and Run.objects.get().rating == "down")
    expect(button(chat, "This answer didn't help")).to_have_attribute("aria-pressed", "true")

    dialogs = []
    chat.on("dialog", lambda dialog: dialogs.append(dialog.type) or dialog.accept())
    chat.route("**/api/conversations/*", lambda route: route.fetch() and route.abort(), times=1)
    button(chat, "Delete “Hello”").click()
    expect(chat.get_by_text("None yet.")).to_be_visible()
    assert dialogs == ["confirm"]


def test_a_second_tab_shows_each_turn_and_the_cards_true_state(chat, model):
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    (other := chat.context.new_page()).goto(chat.url)
    expect(other.locator(".rating")).to_be_visible()
    model.will(CANCEL, says("All ", gate := Gate(), "done."))
    say(chat, "Cancel ORD-1002")
    button(other, "Confirm").click()
    expect(chat.locator(".card.completed")).to_be_visible()
    gate.open()
    for tab in (chat, other):
        expect(tab.locator(".question div")).to_have_text(["Hello", "Cancel ORD-1002"])
        expect(tab.locator(".answer > .markdown")).to_have_text(["Hello there.", "All done."])
        expect(tab.locator(".card")).to_have_count(1)


def test_turns_from_another_device_take_their_place(chat, alice, model):
    say(chat, "One")
    expect(chat.locator(".rating")).to_be_visible()
    eventually(lambda: not upkeep.live)
    alice.ask("Two", chat.url.partition("#")[2])
    say(chat, "Three")
    expect(chat.locator(".question div")).to_have_text(["One", "Two", "Three"])
    expect(chat.locator(".question + .answer")).to_have_count(3)


def lose_and_refuse(page, path, status, code, *, arrives=True):
    """The first attempt gets no response, and every later one is refused."""
    page.route(path, lambda route: route.fulfill(status=status, json={"code": code}))
    page.route(path, lambda route: (arrives and route.fetch(), route.abort()), times=1)


@pytest.mark.parametrize("arrives", [True, False])
def test_a_message_in_doubt_shows_once_after_errors_in_the_server(chat, model, arrives):
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    lose_and_refuse(chat, "**/api/chat", 500, "internal_error", arrives=arrives)
    say(chat, "Hello")
    skip_pauses_until(chat, chat.locator("#stop").is_hidden)
    if not arrives:
        expect(chat.get_by_text("safe to try again").first).to_be_visible()
        chat.unroute("**/api/chat")
        button(chat, "Try again").click()
    expect(chat.locator(".rating")).to_have_count(2)
    assert chat.locator(".question div").all_text_contents() == questions() == ["Hello", "Hello"]
    assert chat.locator(".note.error").count() == 0


@pytest.mark.parametrize("arrives", [True, False])
def test_a_message_in_doubt_shows_once_after_signing_in_again(chat, shop, model, arrives):
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    chat.route("**/messages?*", lambda route: route.fulfill(status=401, json={}))
    lose_and_refuse(chat, "**/api/chat", 401, "unauthenticated", arrives=arrives)
    say(chat, "Hello")
    expect(chat.locator(".unsent")).to_contain_text("Your sign-in has run out")
    chat.unroute_all()
    chat.goto(signin_path(shop.customers["alice"]))
    if not arrives:
        button(chat, "Try again").click()
    expect(chat.locator(".rating")).to_have_count(2)
    assert chat.locator(".question div").all_text_contents() == questions() == ["Hello", "Hello"]
    assert chat.locator(".note.error").count() == 0


def test_doubt_about_a_confirmation_goes_once_the_card_knows(chat):
    say(chat, "Cancel ORD-1002")
    lose_and_refuse(chat, "**/api/approvals/*", 500, "internal_error")
    button(chat, "Confirm").click()
    skip_pauses_until(chat, chat.locator(".card.completed").count)
    expect(chat.locator(".rating")).to_be_visible()
    expect(chat.locator(".note.error")).to_have_count(0)
