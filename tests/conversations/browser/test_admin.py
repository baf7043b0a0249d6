from playwright.sync_api import expect

from orders.models import Order
from tests.support.clients.browser import open_section, still_loading
from tests.support.fakes.files import full_file
from tests.support.fakes.models import sse_call, sse_text
from tests.support.processes.site import ROOT


def test_staff_add_a_model_and_test_it(console, upstream, settings):
    open_section(console, "Models")
    console.locator('a[href$="/add/"]').first.click()
    console.locator("#id_provider").select_option("openai")
    console.locator("#id_model").fill("mock")
    console.locator("#id_endpoint").fill(upstream.url)
    console.locator("#id_new_api_key").fill("sk-typed-in")
    console.get_by_role("button", name="Save", exact=True).click()
    console.get_by_role("link", name="mock", exact=True).click()
    console.get_by_role("button", name="Save and test this model").click()
    expect(console.get_by_text("it is a private address")).to_be_visible()

    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    upstream.will(sse_text("Hi ", "there"), sse_call(), sse_text("It has shipped."))
    console.get_by_role("button", name="Save and test this model").click()
    expect(console.get_by_text("Streaming works")).to_be_visible()
    expect(console.get_by_text("Tool calling works")).to_be_visible()


def test_staff_change_an_agent(console, alice, model):
    open_section(console, "Agents")
    console.locator("#result_list").get_by_role("link", name="Support").click()
    console.locator("#id_instructions").fill("Answer in Welsh.")
    console.locator("#id_offers_all_tools").uncheck()
    console.get_by_label("list_my_orders").check()
    console.get_by_role("button", name="Save", exact=True).click()
    expect(console.get_by_text("was changed successfully")).to_be_visible()
    alice.ask()
    request = model.requests[0]
    assert request.messages[0].text.startswith("Answer in Welsh.\n")
    assert [tool.name for tool in request.tools] == ["list_my_orders"]


def test_unsaved_settings_are_tried_even_if_typed_while_the_page_loads(console, model):
    open_section(console, "Agents")
    address = console.locator("#result_list").get_by_role("link", name="Support").get_attribute("href")
    with still_loading(console, "trial.js"):
        console.goto(address, wait_until="commit")
        console.locator("#id_instructions").fill("Answer in Welsh.")
        console.get_by_label("A message to try").fill("Hello")
        console.get_by_label("A message to try").press("Enter")
    console.get_by_role("button", name="Send").click()
    expect(console.locator("#tried")).to_contain_text("Hello there.")
    assert model.requests[0].messages[0].text.startswith("Answer in Welsh.\n")


def test_staff_go_from_a_refused_call_to_its_transcript(console, bob):
    bob.ask("Where is ORD-1001?")
    open_section(console, "Tool audit log")
    expect(console.locator("#result_list")).to_contain_text("Refused")
    console.get_by_role("link", name="Transcript").click()
    transcript = console.get_by_role("region", name="Transcript")
    expect(transcript).to_contain_text("Where is ORD-1001?")
    transcript.get_by_text("Result of").click()
    expect(transcript.get_by_text("order_not_found")).to_be_visible()


def test_an_upload_is_previewed_and_then_imported(console):
    page = console
    expect(page.locator("#nav-sidebar")).to_be_visible()
    with still_loading(page, "upload.js"):
        page.goto("/admin/orders/order/import/", wait_until="commit")
        page.locator("#id_file").set_input_files(ROOT / "tests/data/orders/shopify.csv")
        page.get_by_role("button", name="Preview").click(force=True)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Ready to import 12 orders (Shopify)")).to_be_visible()
    assert not Order.objects.filter(is_copy=True)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported 12 orders")).to_be_visible()
    assert Order.objects.filter(is_copy=True).count() == 12


def test_an_upload_that_is_refused_or_lost_says_what_was_written(console, monkeypatch):
    page = console
    expect(page.locator("#nav-sidebar")).to_be_visible()
    page.goto("/admin/orders/order/import/")
    page.locator("#id_file").set_input_files(ROOT / "tests/data/orders/shopify.csv")
    with monkeypatch.context() as patch:
        patch.setattr("django.core.files.temp.NamedTemporaryFile", full_file)
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#outcome")).to_contain_text("is full. The upload was not received, so nothing was changed")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Ready to import")).to_be_visible()
    page.route("**/import/", lambda route: route.abort())
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#outcome")).to_contain_text("some or all of the orders may have been imported")
