import os

import pytest
from playwright.sync_api import expect, sync_playwright

from chatsite.tenants.access.signin import signin_path
from chatsite.tenants.models import Storefront
from tests.support.clients.staff import PASSWORD, staff_user
from tests.support.fakes.storefront import Store
from tests.support.processes.services import find_chromium

expect.set_options(timeout=30_000)  # A busy machine must not fail a test.


@pytest.fixture(scope="package")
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


@pytest.fixture
def console(page, shop):
    staff_user("sam", shop)
    page.goto("/admin/")
    page.get_by_label("Username").fill("sam")
    page.locator("#id_password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    return page
