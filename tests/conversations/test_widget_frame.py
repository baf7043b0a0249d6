from chatsite.tenants.models import Storefront


def test_only_the_shops_own_sites_may_frame_the_chat(shop, alice):
    shop.set(Storefront, allowed_origins="https://shop.example")
    policy = alice.get("/widget/demo/").headers["content-security-policy"]
    assert "frame-ancestors 'self' https://shop.example" in policy.split("; ")
