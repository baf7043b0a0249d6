"""The admin's form for an order."""

from typing import Any

from django import forms
from unfold.widgets import UnfoldBooleanWidget

from chatsite.tenants.models import Customer
from orders.models import Order
from orders.ownership import Owner


def _owner(customer: Customer | None, email: str) -> Owner:
    return Owner(customer.external_id, email, customer.email) if customer else Owner("", email, "")


class OrderForm(forms.ModelForm[Order]):
    corrects_owner = forms.BooleanField(
        label="It was filed under the wrong person",
        required=False,
        widget=UnfoldBooleanWidget,
        help_text="Tick this to give the order to someone else, who will see its items, total and tracking.",
    )

    leaves_its_owner = False

    def clean(self) -> dict[str, Any] | None:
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
        return super().clean()
