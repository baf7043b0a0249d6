import pytest

from tests.support.records.products import product, sell, variant

SIZES = [("32", "34"), ("34", "32"), ("36", "34")]
JEANS = product("Jeans - Slim", *(variant(f"jeans/{w}/{n}", Waist=w, Length=n) for w, n in SIZES), id="jeans")


def unnumbered(name, **fields):
    return {"name": name, "price": "20.00", **fields}


@pytest.mark.postgresql
def test_an_item_is_linked_only_where_its_name_and_options_say_which_variant_it_is(ann):
    caps = [product("Cap", variant(f"{n}S", size="S"), variant(f"{n}M", size="M"), id=n) for n in "ab"]
    sell(ann.tenant, JEANS, *caps)
    cases = [
        (unnumbered("Shirt - M"), "SH-M"),
        (unnumbered("shirt (xxl)"), "SH-XXL"),
        (unnumbered("Shirt", options={"pa_size": "l", "Engraving": "Ann"}), "SH-L"),
        (unnumbered("Jeans - Slim - 34 / 32"), "jeans/34/32"),
        (unnumbered("Jeans - Slim", options={"length": "34", "waist": "32"}), "jeans/32/34"),
        (unnumbered("Jeans - Slim", options={"w": "32", "l": "34"}), None),
        (unnumbered("Jeans - Slim - 36"), None),
        (unnumbered("Shirt"), None),
        (unnumbered("Shirt - M / Silk"), None),
        (unnumbered("Cap - S"), None),
        (unnumbered("Mug - One size"), None),
    ]
    ann.has_order(*(item for item, _ in cases))
    said = [(item.get("sku"), "exchange_items" in item.get("can", ())) for item in ann.looks_up()["items"]]
    assert said == [(sku, bool(sku)) for _, sku in cases]


@pytest.mark.parametrize("named", ["SH-M", "shirt"])
def test_a_linked_item_is_exchanged(ann, named):
    ann.has_order(unnumbered("Shirt - M"))
    assert ann.call("exchange_items", items=[{"item": named, "new_sku": "SH-M"}])["error"] == "same_variant"
    assert ann.call("exchange_items", items=[{"item": named, "new_sku": "MUG"}])["error"] == "not_a_variant"
    ann.confirms("exchange_items", items=[{"item": named, "new_sku": "SH-XL"}])
    (request,) = ann.looks_up()["requests"]
    assert (request["about"], "5.00" in request["terms"]) == ("1 × Shirt - M → Shirt (XL)", True)


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_linked_item_is_changed_once(ann, is_imported_first):
    ann.has_order(unnumbered("Shirt - M", quantity=2), status="processing")
    ann.confirms("change_order_items", items=[{"item": "Shirt - M", "new_sku": "SH-L", "quantity": 1}])
    if is_imported_first:
        ann.has_order(unnumbered("Shirt - M", quantity=1), unnumbered("Shirt - L"), status="processing")
    ann.hears_back()
    assert [(item["sku"], item["quantity"]) for item in ann.looks_up()["items"]] == [("SH-M", 1), ("SH-L", 1)]
