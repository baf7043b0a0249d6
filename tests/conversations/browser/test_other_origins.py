"""A shop's own page calls the API from the browser."""

from chatsite.tenants.models import Storefront
from tests.support.fakes.models import Response

ASK = """async ([url, token, credentials]) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const body = JSON.stringify({ message: "Where is ORD-1001?" });
    return fetch(url, { method: "POST", headers, body, credentials }).then((answer) => answer.text(), () => "blocked");
}"""


def test_a_listed_site_can_chat_with_a_token_and_never_with_cookies(page, shop, upstream, site):
    upstream.will(Response([b"<!doctype html><title>Shop</title>"], headers={"content-type": "text/html"}))
    page.goto(origin := f"http://localhost:{upstream.server_port}")

    def ask(credentials):
        return page.evaluate(ASK, [f"{site}/api/chat", shop.token(), credentials])

    assert ask("omit") == "blocked"
    shop.set(Storefront, allowed_origins=origin)
    assert "event: done" in ask("omit") and ask("include") == "blocked"
