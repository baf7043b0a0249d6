from playwright.sync_api import expect

from tests.support.clients.browser import accessibility_faults, open_section
from tests.support.clients.staff import PASSWORD, staff_user
from tests.support.fakes.website import Reply, Website, article, plain, redirect


def test_an_owner_follows_a_sitemap_and_an_upload_as_they_are_read(page, shop, settings, tmp_path):
    staff_user("olive", shop)
    page.goto("/admin/")
    page.get_by_label("Username").fill("olive")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    open_section(page, "Help-centre sources")
    report = page.locator("#refresh")
    with Website() as web:
        settings.ALLOWED_PRIVATE_HOSTS = [web.host]
        sitemap = web.publish("/pages/returns", "/pages/members", "/cart", "/agents.md", "/pages/delivery")
        web.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /cart")
        web.pages["/pages/members"] = redirect("/password")
        web.pages["/pages/delivery"] = [Reply(status=429, headers={"Retry-After": "2"}), article("Delivery")]
        page.goto("/admin/agents/knowledgesource/add/")
        page.get_by_label("Address").fill(sitemap)
        page.get_by_role("button", name="Save", exact=True).click()
        expect(report).to_contain_text("Reading", timeout=30_000)
        expect(report).to_contain_text("2 added, 1 skipped, 1 left out, 1 failed", timeout=30_000)
        expect(report).to_contain_text("It redirects to a password or sign-in page")
        assert accessibility_faults(page, "#refresh") == []
        page.get_by_role("button", name="Refresh now").click()
        expect(report).to_contain_text("2 unchanged", timeout=30_000)
    page.get_by_role("link", name="2 articles from this source").click()
    expect(page.locator("#result_list")).to_contain_text("Delivery")

    (file := tmp_path / "warranty.md").write_text("# Warranty\nTwo years.")
    (other := tmp_path / "payment.md").write_text("# Payment\nBy card.")
    open_section(page, "Help-centre sources")
    page.get_by_role("link", name="Upload files").click()
    page.locator("input[type=file]").set_input_files([file, other])
    page.get_by_role("button", name="Import").click()
    expect(report).to_contain_text("Files: 2 added", timeout=30_000)
