"""What a customer or a member of staff does in Chromium."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from django.core import mail
from playwright.sync_api import expect

from tests.support.clients.api import eventually


def start_chat(page, store, text="Where is ORD-1001?"):
    chat = store.visit(page)
    page.evaluate("Chatsite.open()")
    say(chat, text)
    expect(chat.locator(".rating, .card").first).to_be_visible()
    return chat


def say(page, text):
    page.locator("#message[style]").fill(text)  # It has a style once the scripts have started.
    page.locator("#message").press("Enter")


@contextmanager
def still_loading(page, script):
    """Holds a script back, as a slow connection does, and fails if a form is sent without it."""
    held, sent = [], []
    page.route(f"**/{script}", lambda route: held.append(route), times=1)
    page.expose_function("formWasSent", lambda: sent.append(page.url))
    page.add_init_script("addEventListener('submit', () => formWasSent())")
    yield
    release(page, held)
    assert not sent


def release(page, held):
    eventually(lambda: page.evaluate("true") and held)  # Playwright runs handlers only during one of its calls.
    held.pop().continue_()


def accessibility_faults(page, within=None):
    violations = Axe().run(page, context=within).response["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in violations]


def open_section(page, name):
    page.locator("#nav-sidebar").get_by_role("link", name=name).click()


def ask_for_code(chat, address):
    chat.get_by_role("button", name="Verify your e-mail").click()
    chat.get_by_label("The e-mail address of your order").fill(address)
    chat.get_by_role("button", name="Send a code").click()


def enter_code(chat):
    field = chat.get_by_label("Enter the code")
    expect(field).to_be_visible()
    field.fill(re.search(r"\d{6}", eventually(lambda: mail.outbox)[-1].body)[0])
    field.press("Enter")


def verify(chat, address):
    ask_for_code(chat, address)
    enter_code(chat)
    expect(chat.locator(".event")).to_contain_text("is verified")
