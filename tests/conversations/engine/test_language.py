"""Which language a customer is answered in, and that it holds for all that code says to them."""

import pytest

from agents.core import ProviderError
from agents.models import Article
from chatsite.lib.texts import catalogues
from conversations.engine.turns.language import language_after
from conversations.models import Approval, Conversation
from orders.models import Order, OrderRequest
from tests.support.clients.handoffs import INBOX, ask_for_person, support_client
from tests.support.clients.pages import Page
from tests.support.fakes.models import calls, says
from tests.support.records.orders import mails_to, page_of

GERMAN = "Bitte stornieren Sie meine Bestellung ORD-1002"
CANCEL = calls("cancel_order", order_number="ORD-1002")


@pytest.mark.parametrize(
    ("message", "stored", "asked", "expected"),
    [
        ("Wo ist meine Bestellung?", "", "", "de"),
        ("Storniere ORD-1002", "", "en", "de"),
        ("Bonjour", "", "en", "fr"),
        ("ou est ma commande", "", "en", "fr"),
        ("¿Y el ORD-1002?", "", "", "es"),
        ("Vorrei annullare l'ordine", "de", "de", "it"),
        ("Ik wil mijn bestelling annuleren", "de", "", "nl"),
        ("Where is my order?", "de", "de", "en"),
        ("Where is my order?", "", "", ""),
        ("ORD-1002", "", "fr", "fr"),
        ("Hi", "", "de", "de"),
        ("ok", "de", "en", "de"),
        ("ORD-1002", "de", "en", "de"),
        ("thanks", "de", "en", "de"),
        ("merci", "en", "en", "en"),
        ("The North Face Jacket in Black", "de", "en", "de"),
        ("12 Rue de la Paix, 75002 Paris", "en", "en", "en"),
        ('Da steht "we could not deliver your order"', "de", "", "de"),
        ("https://shop.example/where-is-my-order", "de", "", "de"),
        ("One hat or two?", "", "en", "en"),
        ("I paid $15 per notebook?", "", "en", "en"),
        ("Olá, onde está o meu pedido? Não chegou.", "", "en", "en"),
        ("أين طلبي من فضلك؟", "", "en", "en"),
        ("Hay fever tablets", "", "en", "en"),
        ("Non-stick pans in stock?", "", "en", "en"),
        ("Son needs a new bike", "", "en", "en"),
        ("J. Crew jacket", "", "en", "en"),
        ("Ben Smith", "", "en", "en"),
        ("Baratza Encore grinder", "", "en", "en"),
        ("El Paso, Las Cruces, Los Alamos", "", "en", "en"),
        ("Zur Alten Mühle 4, bei Müller, 50667 Köln", "en", "en", "en"),
        ("Auf der Heide 12, Bei der Kirche, Hamburg", "en", "en", "en"),
        ("Das Shirt Just Do It in M", "de", "de", "de"),
        ("Where The Wild Things Are", "de", "de", "de"),
        ("DHL says 'Ihre Sendung ist nicht zustellbar und wird zurück geschickt'", "en", "en", "en"),
        ("My tracking shows ‘Votre colis est en cours de livraison’", "en", "en", "en"),
        ("Tracking says: Die Sendung wurde bearbeitet und ist nicht zustellbar", "en", "en", "en"),
        ("Da steht: Your parcel has been delivered to a neighbour", "de", "de", "de"),
        ("Non funziona, non è arrivato", "en", "en", "it"),
        ("Stornieren Sie Bestellung ORD-1002", "en", "en", "de"),
        ("WO IST MEINE BESTELLUNG", "en", "en", "de"),
        ("Hallo. Wo bleibt das?", "en", "en", "de"),
        ("Frage: Wo ist meine Bestellung?", "en", "en", "de"),
        ("J'ai besoin d'aide, je n'ai pas l'adresse", "en", "en", "fr"),
    ],
)
def test_only_a_clear_message_changes_the_language(message, stored, asked, expected):
    assert language_after(message, stored, asked) == expected


def test_a_shops_own_language_is_recognised_with_or_without_its_words(monkeypatch):
    monkeypatch.setitem(catalogues(), "ar", {})
    monkeypatch.setitem(catalogues(), "cs", {"language.words": "kde moje objednávka"})
    monkeypatch.setitem(catalogues(), "de-ch", {})
    assert language_after("أين طلبي من فضلك؟", "en", "en") == "ar"
    monkeypatch.setitem(catalogues(), "zh", {})
    assert language_after("我的订单在哪里", "en", "en") == "zh"
    assert language_after("Kde je moje objednavka?", "en", "en") == "cs"
    assert language_after(GERMAN, "de-ch", "") == language_after(GERMAN, "en", "de-ch") == "de-ch"


def test_a_client_without_a_header_gets_the_customers_language(alice, model):
    model.will(CANCEL, says("Gern."), [ProviderError("down")])
    asked = alice.ask(GERMAN)
    assert asked.events[0].data["language"] == "de"
    summary = "Bestellung ORD-1002 stornieren (1 × Hand Coffee Grinder, gesamt 89,00\xa0$)."
    assert asked.all("approval")[0]["summary"] == summary
    assert (
        alice.decide(asked.approval, True).all("receipt")[0]["text"] == "Die Bestellung **ORD-1002** wurde storniert."
    )
    assert alice.ask("ok", asked.conversation).ending["message"].startswith("Der Assistent konnte")
    assert alice.get(f"/api/conversations/{asked.conversation}/messages").json()["language"] == "de"


def test_one_word_changes_the_language_only_at_the_start_for_a_client_without_a_header(alice):
    conversation = alice.ask("Where is my order?").conversation
    assert alice.ask("merci", conversation).events[0].data["language"] == ""
    assert alice.ask(GERMAN, conversation).events[0].data["language"] == "de"


def test_a_text_only_client_is_asked_to_confirm_in_it(alice, model):
    model.will(CANCEL)
    reply = alice.post(
        "/v1/chat/completions", json={"model": "support", "messages": [{"role": "user", "content": GERMAN}]}
    )
    assert reply.json()["choices"][0]["message"]["content"].startswith("Bitte bestätigen: Bestellung ORD-1002")


def test_a_confirmation_outlives_a_change_of_language(alice, model):
    model.will(CANCEL, says("Noted."))
    asked = alice.ask("ORD-1002")
    alice.headers["Accept-Language"] = "fr"
    assert alice.decide(asked.approval, True).all("receipt")[0]["status"] == "completed"
    assert (Conversation.objects.get().language, Approval.objects.get().language) == ("fr", "en")


@pytest.mark.parametrize(
    ("change", "receipt", "for_model"),
    [
        ({"status": "shipped"}, "Die Bestellung ORD-1002 wurde versandt, daher", "Order ORD-1002 has shipped, so"),
        ({"total": 90}, "Die Angaben haben sich geändert", "The details changed"),
    ],
)
def test_a_refusal_is_german_for_the_customer_and_english_for_the_model(alice, model, change, receipt, for_model):
    model.will(CANCEL, says("Gern."))
    asked = alice.ask(GERMAN)
    Order.objects.update(**change)
    assert alice.decide(asked.approval, True).all("receipt")[0]["text"].startswith(receipt)
    assert model.tool_result()["message"].startswith(for_model)


def test_a_request_is_answered_in_its_language_after_its_conversation_has_gone(shop, alice, model):
    Order.objects.update(is_copy=True)
    model.will(CANCEL, says("Gern."))
    alice.decide(alice.ask(GERMAN).approval, True)
    Conversation.objects.all().delete()
    Page(support_client(shop), page_of(OrderRequest.objects.get())).send(decision="done", confirmed="yes")
    assert Conversation.objects.get().title.startswith("Stornierung der Bestellung ORD-1002")
    assert mails_to("alice@demo.example")[0].subject.endswith("Neuigkeiten von Demo Shop")


def test_asking_for_a_person_begins_a_conversation_in_the_clients_language(alice):
    alice.headers["Accept-Language"] = "nl-BE"
    (notice,) = alice.get(f"/api/conversations/{ask_for_person(alice)}/messages").json()["results"]
    assert notice["text"].startswith("Dit gesprek is doorgezet")


def test_staff_read_the_notices_of_a_german_conversation_in_english(shop, alice, model):
    Order.objects.update(is_copy=True)
    model.will(CANCEL, says("Gern."))
    asked, staff = alice.ask(GERMAN), support_client(shop)
    alice.decide(asked.approval, True)
    Page(staff, page_of(OrderRequest.objects.get())).send(decision="done", confirmed="yes")
    page = staff.get(f"{INBOX}?open={ask_for_person(alice, asked.conversation)}").text
    assert "Our team has carried out this request." in page
    assert "This conversation has been passed to our team." in page


def test_an_error_keeps_its_code_and_a_programmers_error_its_english(shop, alice):
    shop.configure(is_active=False)
    problem = alice.send_message(GERMAN).json()
    assert (problem["code"], problem["detail"]) == ("agent_off", "Der Assistent ist zurzeit ausgeschaltet.")
    assert "message" in alice.post("/api/chat", json={}, headers={"Accept-Language": "de"}).json()["detail"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/", "Connectez-vous pour discuter"),
        ("/signin?token=x", "Il a expiré"),
        ("/nowhere", "Cet élément est introuvable"),
    ],
)
def test_a_page_that_turns_a_visitor_away_is_in_their_language(alice, path, words):
    del alice.headers["Authorization"]
    page = alice.get(path, headers={"Accept-Language": "fr-CH, en;q=0.5", "Accept": "text/html"}).text
    assert '<html lang="fr"' in page and words in page


@pytest.mark.parametrize(
    ("fields", "language", "byline"),
    [
        ({"body": "Sie können die Ware innerhalb von 30 Tagen zurückgeben."}, "de", "Hilfebereich von <bdi>Demo Shop"),
        ({"body": "30", "language": "pl"}, "pl", '<span lang="en" dir="ltr"><bdi>Demo Shop</bdi> help centre'),
    ],
)
def test_an_article_declares_its_own_language(shop, alice, fields, language, byline):
    article = Article.objects.create(tenant=shop.tenant, title="30", **fields)
    page = alice.get(f"/help/{article.public_id}").text
    assert f'<html lang="{language}"' in page and byline in page
