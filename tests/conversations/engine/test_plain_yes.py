"""Text is never consent, but a plain yes leaves a confirmation open."""

import pytest

from conversations.engine.turns.assent import is_plain_yes
from conversations.models import Approval
from tests.support.clients.api import assert_valid_history
from tests.support.fakes.models import calls, says
from tests.support.records.shops import status_of

YES = [
    *("yes", "YES!!", "Yesss", "y", "ok thanks", "Yes, I approve", "yes please cancel it", "Yes, cancel ORD-1002."),
    *(
        "Confirm",
        "go ahead",
        "👍🏽",
        "Ja, bitte",
        "ja gerne",
        "Bestätigen",
        "¡Sí!",
        "si por favor",
        "Confirmar",
        "vale",
    ),
    *("Oui, merci", "d’accord", "Confirmer", "sì grazie", "Sim", "Да", "evet", "tak", "نعم", "כן", "हाँ", "ναι"),
    *("Sì, procedi pure", "Confermo, grazie mille", "perfetto", "certo che sì", "sì, annulla il mio ordine"),
    *("Ja hoor", "ja, dat klopt", "Doe maar, dankjewel", "ik ga akkoord", "Natuurlijk!", "ja, annuleer de bestelling"),
    *("はい、お願いします。", "是的", "好的，请取消", "네", "ใช่ครับ", "ＯＫ"),
]
NOT_YES = [
    *("no grazie", "non confermo", "sì, ma non quello", "sì, cambia l'indirizzo"),
    *("nee", "ja, maar", "liever niet", "dat klopt niet", "ja, wijzig het adres"),
    *("no", "No thanks", "yes but not that one", "yes, cancel ORD-1001", "ok, and where is my parcel?", "cancel", "?"),
    *(
        "please",
        "yesterday",
        "don't confirm",
        "ja nicht",
        "non",
        "不是",
        "好像不对",
        "いいえ",
        "아니요",
        "ok 👎",
        "yes " * 40,
    ),
]


@pytest.fixture
def asked(alice, model):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    return alice.ask("Cancel ORD-1002")


def test_what_counts_as_a_plain_yes():
    summary = "Cancel order ORD-1002 (1 × Hand Coffee Grinder, total 89.00 USD)."
    assert [text for text in YES + NOT_YES if is_plain_yes(text, summary)] == YES


def test_a_yes_is_answered_without_the_model_and_the_card_still_works(asked, alice, model):
    alice.headers["Accept-Language"] = "es-MX"
    for text in ("Sí", "yes"):
        answer = alice.ask(text, asked.conversation)
        assert (answer.outcome, answer.approval) == ("approval_required", asked.approval)
        assert "pulsa Confirmar" in answer.text
    assert (status_of(), len(model.requests)) == ("processing", 1)

    assert alice.decide(asked.approval, True).text == "Noted."
    assert [role for role, _ in model.dialogue()] == ["user", "assistant", "tool"]
    assert_valid_history(model.requests[-1].messages)
    assert status_of() == "cancelled"


def test_a_yes_with_no_open_card_goes_to_the_model(asked, alice, model):
    Approval.objects.update(expires_at=Approval.objects.get().created_at)
    answer = alice.ask("yes", asked.conversation)
    assert (answer.all("receipt")[0]["status"], answer.text) == ("expired", "Noted.")
    assert model.dialogue()[-1] == ("user", "yes")


def test_another_message_closes_the_card_and_says_why(asked, alice):
    receipt = alice.ask("Where is ORD-1001?", asked.conversation).all("receipt")[0]
    stored = alice.get(f"/api/conversations/{asked.conversation}/messages").json()["results"][1]["approval"]
    for told in (receipt, stored):
        assert (told["status"], told["reason"]) == ("declined", "new_message")
        assert "because you sent a new message" in told["text"]


@pytest.mark.parametrize(
    ("summary", "yes", "other"),
    [
        (
            "Cancel order ORD-1002 (1 × Filter No. 4).",
            ["yes, cancel it", "ja, stornieren"],
            ["ok, change the address", "yes, but change the address first", "ok I want to return it", "ok no"],
        ),
        (
            "Send order ORD-1002 to this address instead: 1 Main St, do not ring",
            ["yes, change the address", "ja bitte ändern"],
            ["ok, cancel my order", "ja, bitte stornieren", "好的，请取消", "not sure"],
        ),
    ],
)
def test_asking_for_another_action_is_no_plain_yes(summary, yes, other):
    assert [text for text in yes + other if is_plain_yes(text, summary)] == yes
