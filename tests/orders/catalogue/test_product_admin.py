import pytest

from chatsite.tenants.models import Role
from orders.models import Product, Variant
from tests.support.clients.admin import HELD_BACK, url
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.processes.site import ROOT
from tests.support.records.products import on_sale, product, sell, variant

SHIRT = product("Shirt", variant("S-S", "18", size="S"), variant("S-M", "20", False, size="M"))


@pytest.fixture
def owner(other_shop):
    sell(other_shop.tenant, SHIRT, product("Cap"))
    return admin_client(other_shop.base_url, staff_user("olive", other_shop))


@pytest.fixture
def shirt(owner, other_shop):
    return Product.objects.get(tenant=other_shop.tenant, source_id="shirt")


def test_a_product_is_added_with_its_variants_and_a_taken_sku_is_refused(owner, other_shop):
    typed = {"name": "Vase", "source_id": "vase", "variants-0-price": "5", "variants-0-options": "height: 20 cm"}
    refused = Page(owner, url(Product, "add")).send(**typed, **{"variants-0-sku": "S-M"})
    assert "“Shirt” has a variant with this SKU." in refused.text
    assert "added successfully" in refused.send(**{"variants-0-sku": "V-20"}).text
    assert on_sale(other_shop.tenant)["vase"] == {"V-20": ({"height": "20 cm"}, "5.00", True)}


def test_a_variant_is_added_on_its_own_page(owner, other_shop, shirt):
    refused = Page(owner, url(Variant, "add")).send(product=shirt.pk, sku="cap-1", price="-1")
    assert "“Cap” has a variant" in refused.text and "may not be negative" in refused.text
    assert "added successfully" in refused.send(product=shirt.pk, sku="S-L", price="22").text
    assert [each.sku for each in shirt.variants.order_by("position", "pk")] == ["S-S", "S-M", "S-L"]


@pytest.mark.postgresql
def test_a_form_that_was_open_does_not_undo_an_update_of_stock(owner, other_shop, shirt):
    form = Page(owner, url(Product, shirt.pk, "change"))
    sell(other_shop.tenant, product("Shirt", variant("S-S", "18", False, size="S"), SHIRT["variants"][1]))
    again = form.send(**{"variants-1-price": "21"})
    assert HELD_BACK in again.text and "changed successfully" in again.send().text
    assert on_sale(other_shop.tenant)["shirt"] == {
        "S-S": ({"size": "S"}, "18.00", False),
        "S-M": ({"size": "M"}, "21.00", False),
    }


def test_the_lists_show_prices_and_act_on_rows(owner, other_shop, shirt):
    found = Page(owner, url(Product) + "?q=s-m")
    assert "18.00 – 20.00 USD 1 of 2" in found.text and "Cap" not in found.text
    assert "1 product now unlisted" in found.act("hide", shirt).text
    cap = Variant.objects.get(sku="cap-1")
    Page(owner, url(Variant)).act("mark_unavailable", cap)
    assert on_sale(other_shop.tenant) == {"cap": {"cap-1": ({}, "10.00", False)}}


def test_a_product_with_very_many_variants_links_to_their_list(owner, other_shop, shirt):
    sell(other_shop.tenant, product("Shirt", *(variant(f"S-{n}") for n in range(200))))
    form = Page(owner, url(Product, shirt.pk, "change"))
    assert "202 variants, as a list" in form.text and "variants-0-sku" not in form.fields
    assert "changed successfully" in form.send(description="a\r\n" * 1999).text
    assert "202 variants" in Page(owner, f"{url(Variant)}?product__id__exact={shirt.pk}").text


def test_a_reader_sees_options_in_words_and_imports_nothing(other_shop, shirt):
    reader = admin_client(other_shop.base_url, staff_user("rita", other_shop, role=Role.READ_ONLY))
    assert "size: S" in Page(reader, url(Product, shirt.pk, "change")).text
    assert reader.get(url(Product, "import")).status_code == 403


def test_an_upload_is_previewed_and_then_imported(owner, shop, other_shop):
    def upload(step, tenant=other_shop.tenant):
        form = {"tenant": tenant.pk, "step": step, "currency": "eur", "remove_missing": "on"}
        files = {"file": ("products.csv", (ROOT / "tests/data/products/shopify.csv").read_bytes())}
        return Page(owner, "", owner.post(url(Product, "import"), data=form, files=files)).text

    assert "Select a valid choice" in upload("import", shop.tenant)
    preview = upload("preview")
    assert "Ready to import 7 products" in preview and "will be unlisted: 1 (Shirt)" in preview
    assert set(on_sale(other_shop.tenant)) == {"shirt", "cap"}
    assert "Imported 7 products" in upload("import")
    assert set(on_sale(other_shop.tenant)) == {"rain-shell", "creme-mug", "cap"}
