"""The admin's form for an order."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget, UnfoldBooleanWidget

from chatsite.tenants.models import Customer
from orders.admin.fields import AddressField, PartForm
from orders.data import AddressData
from orders.ownership import Owner


def _owner(customer: Customer | None, email: str) -> Owner:
    return Owner(customer.external_id, email, customer.email) if customer else Owner("", email, "")


class OrderForm(PartForm):
    corrects_owner = forms.BooleanField(
        label="It was filed under the wrong person",
        required=False,
        widget=UnfoldBooleanWidget,
        help_text="Tick this to give the order to someone else, who will see its items, total and tracking.",
    )
    address = AddressField(label="In fields", required=False, help_text="The model sees the short, plain ones.")

    leaves_its_owner = False

    class Meta:
        labels = {"shipping_address": "On one line"}  # noqa: RUF012
        help_texts = {  # noqa: RUF012
            "shipping_address": "Written from the fields, if they are filled in. Never shown to the model."
        }
        widgets = {  # noqa: RUF012
            "shipping_address": UnfoldAdminTextareaWidget({"rows": 2}),
            "delivery_note": UnfoldAdminTextareaWidget({"rows": 2}),
            "email": UnfoldAdminTextInputWidget,  # A browser's e-mail input rewrites a domain that is not ASCII.
        }

    def clean_currency(self) -> str:
        code: str = self.cleaned_data["currency"].upper()
        if code and not re.fullmatch("[A-Z]{3}", code):
            raise forms.ValidationError("Write three letters, such as EUR.")
        return code

    def clean_discount(self) -> Decimal | None:
        discount: Decimal | None = self.cleaned_data["discount"]
        return discount and abs(discount)

    def clean(self) -> dict[str, Any] | None:
        self._match_the_addresses()
        self._check_owner()
        return super().clean()

    def _match_the_addresses(self) -> None:
        """Keep the one line, which staff read, the same as the fields, which the model and the connector do."""
        given, changed = self.cleaned_data, self.changed_data
        if not {"address", "shipping_address"} <= given.keys():
            return
        line = AddressData(**given["address"] or {}).one_line
        if "shipping_address" in changed and given["shipping_address"]:
            if line and line != given["shipping_address"]:
                self.add_error("shipping_address", "Change the address in its fields, or empty them to use this line.")
        elif "address" in changed or "shipping_address" in changed:
            given["shipping_address"] = line

    def _check_owner(self) -> None:
        given = self.cleaned_data
        if self.instance.pk and "customer" in given and "email" in given:
            before = _owner(self.instance.customer, self.instance.email)
            after = _owner(given["customer"], given["email"].lower())
            self.leaves_its_owner = before.is_someone_else(after) or (before.is_named and not after.is_named)
        if self.leaves_its_owner and not given.get("corrects_owner"):
            self.add_error(
                "corrects_owner",
                "This order belongs to someone else. If its number has been used again, delete it and add the new "
                "order. If it was filed under the wrong person, tick this.",
            )
