import os
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from chatsite.tenants.access.signin import signin_path
from chatsite.tenants.models import Storefront
from tests.support.client import eventually
from tests.support.services import find_chromium
from tests.support.storefront import Store

expect.set_options(timeout=30_000)  # A busy machine must not fail a test.


@pytest.fixture(scope="module")
def browser():
    if not (chromium := find_chromium()):
        pytest.skip("Chromium was not found. Install it, or set CHROMIUM to its path.")
    # Playwright runs an event loop in the test's thread, which Django takes for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=chromium)
    finally:
        del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


@pytest.fixture
def page(browser, site):
    """Fails the test on a script error, a blocked resource or a request to another origin."""
    faults = []
    with browser.new_context(base_url=site) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request", lambda request: request.url.startswith((site, "http://localhost:")) or faults.append(request.url)
        )
        yield page
    assert not faults


@pytest.fixture
def chat(page, shop):
    page.goto(signin_path(shop.customers["alice"]))
    return page


@pytest.fixture
def store(shop, site):
    with Store(site) as server:
        shop.set(Storefront, allowed_origins=server.url, allows_guests=True)
        yield server
        server.shutdown()


def start_chat(page, store, text="Where is ORD-1001?"):
    chat = store.visit(page)
    page.evaluate("Chatsite.open()")
    say(chat, text)
    expect(chat.locator(".rating, .card").first).to_be_visible()
    return chat


def say(page, text):
    page.locator("#message[style]").wait_for()  # The scripts have started.
    page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")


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


def accessibility_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in violations]
