"""A whole conversation in each language, in which the customer is shown no word of another."""

import re

import pytest
from babel.dates import get_month_names
from playwright.sync_api import expect

from agents.core import ProviderError
from chatsite.lib.texts import PLACEHOLDER, catalogues
from chatsite.tenants.access.signin import signin_path
from conversations.models import Approval, Conversation
from orders.models import Order, OrderRequest, Product, ShopRules, Variant
from tests.support.clients.browser import say
from tests.support.clients.handoffs import act
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.orders import mails_to, page_of
from tests.support.records.shopping import add_order

# What the customer asks first, and what the model and staff say to everything.
SAID = {
    "de": ("Wo ist meine Bestellung A-1?", "Gern."),
    "fr": ("Où est ma commande A-1 ?", "Volontiers."),
    "es": ("¿Dónde está mi pedido A-1?", "Claro."),
    "it": ("Dov'è il mio ordine A-1?", "Certo."),
    "nl": ("Waar is mijn bestelling A-1?", "Natuurlijk."),
}
REFUND = {"de": "1.230,00 €", "fr": "1 230,00 €", "es": "1.230,00 €", "it": "1.230,00 €", "nl": "€ 1.230,00"}
NAMES = "Lumo Moka Aroma DHL alice demo example A B ok ms"

# Hidden parts count too, since they can be opened, and so does what only a screen reader says.
EVERYTHING = """() => {
  const nodes = [...document.querySelectorAll("title, body *:not(script, noscript)")];
  const texts = nodes.flatMap((node) => [...node.childNodes].filter((child) => child instanceof Text));
  const names = ["aria-label", "placeholder", "title"];
  const attributes = nodes.flatMap((node) => names.map((name) => node.getAttribute(name)));
  return [...texts.map((text) => text.data), ...attributes].join(" ");
}"""


def words_of(text):
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def foreign_words(text, language):
    texts = [PLACEHOLDER.sub(" ", text) for name, text in catalogues()[language].items() if name != "language.words"]
    months = [name for width in ("wide", "abbreviated") for name in get_month_names(width, locale=language).values()]
    return words_of(text) - words_of(" ".join([*texts, *months, *SAID[language], NAMES]))


@pytest.fixture
def lumo(shop):
    """A shop whose own data is in no language."""
    shop.tenant.name = "Lumo"
    shop.tenant.save()
    shop.set(ShopRules, return_fee="4.50", fee_currency="EUR")
    theirs = {"customer_id": "alice", "currency": "EUR"}
    add_order(shop.tenant, {"name": "Moka", "price": "1234.50"}, carrier="DHL", total="1234.50", **theirs)
    add_order(shop.tenant, {"name": "Aroma", "price": "9.00"}, number="B-2", status="processing", **theirs)
    product = Product.objects.create(tenant=shop.tenant, source_id="moka", name="Moka")
    Variant.objects.create(tenant=shop.tenant, product=product, sku="A-9", price="1234.50", currency="EUR")
    return shop


@pytest.mark.parametrize("place", ["page", "widget"])
@pytest.mark.parametrize("language", SAID)
def test_a_conversation_begun_on_an_english_page(page, store, lumo, model, language, place):
    texts, (question, reply) = catalogues()[language], SAID[language]
    staff = admin_client(lumo.base_url, staff_user("sam", lumo))
    if place == "page":
        page.goto(signin_path(lumo.customers["alice"]))
        chat = page
    else:
        store.token = lumo.token("alice")
        chat = store.visit(page)
        page.evaluate("Chatsite.open()")

    def turn(message, *replies, shows):
        model.will(*replies, says(reply))
        say(chat, message)
        expect(chat.locator(shows).last).to_be_visible()
        expect(chat.locator("#send")).to_be_visible()

    def confirm(state):
        chat.get_by_role("button", name=texts["confirm"], exact=True).click()
        expect(chat.locator(f".card.{state}")).to_be_visible()
        expect(chat.locator("#send")).to_be_visible()

    def check():
        expect(chat.locator("html")).to_have_attribute("lang", language)
        expect(chat.locator("#history-list [aria-label^=Delete]")).to_have_count(0)  # The list is loaded again.
        assert not foreign_words(chat.locator("body").evaluate(EVERYTHING), language)

    turn(question, calls("get_order_status", order_number="A-1"), shows=".order")
    model.will(says(f"{question[:-1]} A-7777."))  # No result has that order, so code corrects it.
    say(chat, "A-1?")
    expect(chat.locator("body")).to_contain_text(texts["facts.unconfirmed"])
    expect(chat.locator("#send")).to_be_visible()
    turn("A-1", calls("start_return", order_number="A-1"), shows=".card.pending")
    expect(chat.locator(".card .terms")).to_contain_text(REFUND[language])
    check()
    confirm("completed")
    turn("ok", calls("get_order_status", order_number="A-1"), shows=".order .request")
    check()
    Page(staff, page_of(OrderRequest.objects.get())).send(decision="done", answer=reply, confirmed="yes")
    expect(chat.locator(".ending")).to_contain_text(reply)

    turn("B-2", calls("cancel_order", order_number="B-2"), shows=".card.pending")
    Order.objects.filter(number="B-2").update(status="shipped")
    confirm("refused")
    expect(chat.locator(".card.refused .receipt")).to_contain_text("B-2")
    turn("Moka", calls("get_product", product="A-9"), shows=".product")
    turn("ok", [ProviderError("down")], shows=".note.error")
    turn("ok", calls("transfer_to_human"), shows="#handoff")

    conversation = Conversation.objects.get().pk
    chat.get_by_role("button", name=texts["reply_by_email"]).click()
    chat.get_by_label(texts["leave_address"]).fill("alice@demo.example")
    chat.get_by_role("button", name=texts["save"]).click()
    expect(chat.locator(".event").last).to_contain_text("alice@demo.example")
    act(staff, conversation, "claim"), act(staff, conversation, "reply", reply)
    expect(chat.locator(".staff")).to_contain_text(reply)
    check()

    page.reload()
    expect(chat.locator(".staff")).to_contain_text(reply)
    expect(chat.locator(".product")).to_be_visible()
    check()
    letters = mails_to("alice@demo.example")
    assert len(letters) == 2 and not foreign_words(
        " ".join(f"{each.subject} {each.body}" for each in letters), language
    )
    if place == "page":
        page.goto(f"/approvals/{Approval.objects.get(status='refused').pk}")
        check()


def test_a_page_returns_to_its_own_language_for_a_customer_who_goes_on_in_english(chat, model):
    chat.goto("/?lang=fr")
    for message, language, send in [(SAID["de"][0], "de", "Senden"), ("Sorry, can we speak English?", "fr", "Envoyer")]:
        say(chat, message)
        expect(chat.locator("html")).to_have_attribute("lang", language)
        expect(chat.get_by_role("button", name=send, exact=True)).to_be_visible()


def test_the_chat_goes_on_if_the_other_languages_labels_cannot_be_loaded(chat, model):
    chat.route("**/*.texts.json*", lambda route: route.abort())
    say(chat, SAID["de"][0])
    expect(chat.locator(".answer")).to_contain_text("Hello there.")
    expect(chat.get_by_role("button", name="Send", exact=True)).to_be_visible()


def test_a_refused_message_is_explained_in_the_pages_language(chat, shop):
    shop.configure(is_active=False)
    chat.goto("/?lang=it")
    say(chat, "A-1")
    expect(chat.locator(".note.error")).to_contain_text("L’assistente è disattivato")
