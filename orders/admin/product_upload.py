"""The form that imports a product file."""

from collections.abc import Callable
from typing import Any

from django import forms
from unfold import widgets

from chatsite.tenants.scope import tenant_scope
from orders.admin.upload import TableForm, fault_in_words
from orders.data.products import ProductData
from orders.files.products.layout import Shop, currency_code, store_address
from orders.files.products.staging import stage
from orders.files.tables.cells import FileFault
from orders.files.tables.progress import NOTHING_IMPORTED
from orders.store import money
from orders.wording import price_range

PREVIEWED = 10


class ProductUploadForm(TableForm):
    currency = forms.CharField(
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
        help_text="Such as EUR, if the file has none. Empty for that of your other products or orders.",
    )
    store_url = forms.CharField(
        label="Store's address",
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
        help_text="Such as https://shop.example.com, to link to Shopify or WooCommerce products. It is needed once.",
    )
    remove_missing = forms.BooleanField(
        label="The file has all my products",
        required=False,
        widget=widgets.UnfoldBooleanWidget,
        help_text="Any other product is unlisted, so that customers no longer find it.",
    )

    field_order = ("tenant", "file", "currency", "store_url", "remove_missing")

    def clean_currency(self) -> str:
        return _read(currency_code, self.cleaned_data["currency"])

    def clean_store_url(self) -> str:
        return _read(store_address, self.cleaned_data["store_url"])

    def run(self, *, write: bool) -> dict[str, Any]:
        given, staged = self.cleaned_data, None
        shop = Shop(given["tenant"].today, given["currency"], given["store_url"])
        try:
            with tenant_scope(given["tenant"].pk), stage(self.path, self.spelling, shop) as staged:
                if write:
                    staged.write(remove_missing=given["remove_missing"])
                rows = [_previewed(product) for product in next(staged.batches())[:PREVIEWED]]
                return {"staged": staged, "products": rows, "written": write, "removes": given["remove_missing"]}
        except FileFault as fault:
            return {"fault": f"{fault_in_words(fault)} {staged.progress_in_words if staged else NOTHING_IMPORTED}"}


def _read(read: Callable[[str], str], text: str) -> str:
    try:
        return text and read(text)
    except ValueError as error:
        raise forms.ValidationError(f"{error}.") from None


def _previewed(product: ProductData) -> dict[str, Any]:
    variants = [variant for variant in product.variants or () if variant.listed]
    return {
        "name": product.name,
        "is_hidden": product.listed is False,
        "variants": [", ".join((variant.options or {}).values()) or variant.sku for variant in variants],
        "available": sum(variant.available is not False for variant in variants),
        "price": price_range((money(variant.price), variant.currency or "") for variant in variants),
    }
