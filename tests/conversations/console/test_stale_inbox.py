"""What staff do in the inbox is done once, and only to the conversation as they saw it."""

import pytest
from django.core import mail

from chatsite.tenants.models import OutgoingMail
from conversations.models import Handoff, Message
from tests.support.clients.api import assert_problem, at_once, eventually
from tests.support.clients.handoffs import INBOX, act, ask_for_person, seen
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user


@pytest.fixture
def pat(shop):
    return admin_client(shop.base_url, staff_user("pat", shop, first_name="Pat"))


@pytest.fixture
def conversation(alice):
    return ask_for_person(alice)


def tab(staff, conversation):
    page = Page(staff, f"{INBOX}?open={conversation}")
    return lambda action, text="", once=None: page.send(do=action, text=text, once=once or action).response


@pytest.mark.postgresql
@pytest.mark.parametrize(("action", "role"), [("reply", "staff"), ("note", "note")])
def test_a_repeat_is_stored_and_mailed_once(alice, sam, conversation, action, role):
    Handoff.objects.update(contact_email="alice@example.com")
    send = tab(sam, conversation)
    assert [each.status_code for each in at_once(3, lambda _: send(action, "Hello"))] == [204] * 3
    act(sam, conversation, "closed")
    assert send(action, "Hello").status_code == 204 and not Handoff.objects.filter(closed_at=None)
    assert Message.objects.filter(role=role).count() == 1
    eventually(lambda: not OutgoingMail.objects.exists())
    assert sum("alice@example.com" in each.to for each in mail.outbox) == (action == "reply")


def test_the_same_words_can_be_sent_again_on_purpose(sam, conversation):
    send = tab(sam, conversation)
    send("reply", "Hello?", "first"), send("reply", "Hello?", "second")
    assert Message.objects.filter(role="staff").count() == 2


@pytest.mark.parametrize("action", ["claim", "take", "reply", "returned", "closed"])
def test_a_stale_tab_does_not_reopen_what_a_colleague_closed(alice, sam, pat, conversation, action):
    send = tab(sam, conversation)
    act(pat, conversation, "closed")
    assert "closed or handed back" in assert_problem(send(action, "Hello"), 409)
    assert seen(alice, conversation) == ["waiting", "closed"]


@pytest.mark.postgresql
@pytest.mark.parametrize("action", ["claim", "take", "reply", "returned", "closed"])
def test_a_stale_tab_does_not_take_what_a_colleague_has_claimed_since(alice, sam, pat, conversation, action):
    send = tab(sam, conversation)
    act(pat, conversation, "claim")
    assert "Pat has" in assert_problem(send(action, "Hello"), 409)
    assert seen(alice, conversation) == ["waiting", "joined"]
    assert tab(sam, conversation)("take").status_code == 204


@pytest.mark.parametrize("action", ["returned", "closed"])
def test_a_stale_tab_does_not_close_what_it_has_not_shown(alice, sam, conversation, action):
    send = tab(sam, conversation)
    alice.ask("One more thing", conversation)
    assert "has written" in assert_problem(send(action), 409)

    send = tab(sam, conversation)
    assert send(action).status_code == 204
    ask_for_person(alice, conversation)
    assert send(action).status_code == 204
    assert "asked for a person again" in assert_problem(send(action, once="another"), 409)
    assert Handoff.objects.filter(closed_at=None).exists()


def test_staff_are_not_told_that_replies_are_mailed_while_mail_is_only_printed(alice, sam, settings):
    page = f"{INBOX}?open={ask_for_person(alice)}"
    Handoff.objects.update(contact_email="alice@example.com")
    assert "Replies are also mailed" in sam.get(page).text
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    assert "mail is not working" in sam.get(page).text
