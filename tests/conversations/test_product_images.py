"""The chat's policy names the catalogue's image hosts, and nothing that they could smuggle in."""

from chatsite.tenants.access.signin import signin_path
from tests.support.clients.api import Client
from tests.support.records.products import product, sell


def image_sources(site, shop):
    with Client(site) as browser:
        page = browser.get(signin_path(shop.customers["alice"]), follow_redirects=True)
    directives = dict(each.strip().split(" ", 1) for each in page.headers["content-security-policy"].split(";"))
    return directives["img-src"].split()


def with_images(shop, *links):
    sell(shop.tenant, *(product(f"Thing {number}", image_url=link) for number, link in enumerate(links)))


def test_the_policy_follows_the_catalogue(site, shop):
    assert image_sources(site, shop) == ["'self'"]
    odd = ("https://*/a", "https://a.example;script-src/a", "https://a.example:port/a", "https://a,b/a")
    with_images(shop, "https://CDN.example/a?b", "https://cdn.example/c", "http://bücher.example:81/a", *odd)
    assert sorted(image_sources(site, shop)) == ["'self'", "http://xn--bcher-kva.example:81", "https://cdn.example"]


def test_a_catalogue_with_many_hosts_keeps_the_commonest(site, shop):
    with_images(
        shop, *(f"https://{'a' * 60}.{number}.example/a" for number in range(99)), *["https://cdn.example/a"] * 2
    )
    sources = image_sources(site, shop)
    assert sources[1] == "https://cdn.example" and len(" ".join(sources)) < 1600
