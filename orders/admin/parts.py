"""The items, parcels and refunds on an order's page."""

from collections import defaultdict
from typing import Any

import msgspec
from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.defaultfilters import linebreaksbr
from unfold.admin import StackedInline
from unfold.forms import PaginationInlineFormSet

from chatsite.tenants.admin.base import OpenToStaff
from chatsite.tenants.models import Role
from orders.admin.fields import OptionsField, PartForm, UnitsField, reference
from orders.data import MAX_ITEMS, ItemData, Units
from orders.data.orders import MAX_REFUNDS, MAX_SHIPMENTS
from orders.models import Order, OrderItem, Refund, Shipment
from orders.store.reading import item_from

MOST_UNITS = 1_000_000

_COUNTS = ("shipped_quantity", "refunded_quantity", "returned_quantity")
_HOW_TO_NAME_ITEMS = "One on each line, by its name or SKU, such as 2 x Mug."


class ItemForm(PartForm):
    options = OptionsField()

    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        quantity = given.get("quantity", MOST_UNITS)
        if quantity > MOST_UNITS:
            self.add_error("quantity", f"A quantity may be at most {MOST_UNITS}.")
        for name in _COUNTS:
            if (given.get(name) or 0) > quantity and {name, "quantity"} & set(self.changed_data):
                self.add_error(name, f"Only {quantity} were ordered.")
        if (given.get("discount") or 0) < 0:
            self.add_error("discount", "Write the discount without a minus sign.")
        return super().clean()


class ParcelForm(PartForm):
    items = UnitsField(label="Contents", help_text=f"{_HOW_TO_NAME_ITEMS} Empty if that is not known.")


class RefundForm(PartForm):
    items = UnitsField(label="For these items", help_text=f"{_HOW_TO_NAME_ITEMS} Empty if it was for none.")


class PartFormSet(PaginationInlineFormSet):
    @property
    def kept_forms(self) -> list[Any]:
        """The forms whose rows the order will have once it is saved."""
        filled = [form for form in self.forms if form.instance.pk or form.has_changed()]
        return [form for form in filled if not form.cleaned_data.get("DELETE")]


class ItemFormSet(PartFormSet):
    def clean(self) -> None:
        """Leave the items on the order, where the parcels and refunds, which are checked next, look for them."""
        super().clean()
        order: Any = self.instance
        order.typed_items = [item_from(vars(form.instance)) for form in self.kept_forms if form.instance.name]


class HolderFormSet(PartFormSet):
    """Parcels or refunds, whose lines name items of the order as this same page gives them."""

    def clean(self) -> None:
        super().clean()
        edited = [form for form in self.kept_forms if "items" in form.changed_data and "items" in form.cleaned_data]
        names = _Names(getattr(self.instance, "typed_items", []) if edited else [])
        for form in edited:
            try:
                form.instance.items = names.resolve(form.cleaned_data["items"], form.initial.get("items") or [])
            except forms.ValidationError as error:
                form.add_error("items", error)


class ParcelFormSet(HolderFormSet):
    def clean(self) -> None:
        super().clean()
        order, listed = self.instance, {form.instance.tracking_number for form in self.kept_forms}
        if not (order.tracking_number and any(listed)) or order.tracking_number in listed:
            return
        is_as_stored = order.pk and Order.objects.filter(pk=order.pk, tracking_number=order.tracking_number).exists()
        if self.has_changed() or not is_as_stored:
            raise forms.ValidationError(
                f"Customers are told only of the parcels listed here. Add the one with the number "
                f"{order.tracking_number}, or remove that number under Delivery."
            )


class _Names:
    """Each way to name an order's items."""

    def __init__(self, items: list[ItemData]) -> None:
        self._by_text: dict[str, dict[str, Units]] = defaultdict(dict)
        for item in items:
            alike = self._by_text[_folded(reference(whole := Units(item.sku, 0, item.name, item.options)))]
            units = alike.get(reference(whole), whole)
            units.quantity += item.quantity
            short = (Units(item.sku), Units(item.sku, name=item.name)) if item.sku else ()
            by_options = Units(name=item.name, options=item.options)
            for text in (item.name, item.sku, item.label, *map(reference, (whole, by_options, *short))):
                self._by_text[_folded(text)][reference(whole)] = units

    def resolve(self, typed: list[dict[str, Any]], stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Make each new line name exactly one item. A stored line is the shop's own word, and stays."""
        unchanged = msgspec.convert(stored, list[Units])
        lines = [units if units in unchanged else self._exact(units) for units in msgspec.convert(typed, list[Units])]
        resolved: list[dict[str, Any]] = msgspec.to_builtins(lines)
        return resolved

    def _exact(self, units: Units) -> Units:
        text = reference(units)
        if not (found := self._by_text.get(_folded(text))):
            raise forms.ValidationError(f"This order has no item “{text}”. Give its name or its SKU.")
        if len(found) > 1:
            raise forms.ValidationError(f"“{text}” could be {' or '.join(list(found)[:5])}. Write one of these.")
        (item,) = found.values()
        if not 1 <= units.quantity <= item.quantity:
            raise forms.ValidationError(f"The order has {item.quantity} × {item.label}, and not {units.quantity}.")
        return msgspec.structs.replace(item, quantity=units.quantity)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


class PartInline(OpenToStaff, StackedInline):
    changed_by = Role.SUPPORT
    extra = 0
    ordering = ("pk",)
    fields: Any
    readonly_fields = ("options_in_words", "items_in_words")

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_formset(request, obj, validate_max=True, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Someone who may only read gets words in place of JSON."""
        if self.has_change_permission(request, obj):
            return self.fields
        return [[f"{name}_in_words" if name in ("options", "items") else name for name in row] for row in self.fields]

    @admin.display(description="options")
    def options_in_words(self, row: OrderItem) -> str:
        return linebreaksbr(OptionsField.as_text(row.options))

    @admin.display(description="items")
    def items_in_words(self, row: Shipment | Refund) -> str:
        return linebreaksbr(UnitsField.as_text(row.items))


class ItemInline(PartInline):
    model, form, formset, max_num = OrderItem, ItemForm, ItemFormSet, MAX_ITEMS
    verbose_name = "item"
    fields = (
        ("name", "sku", "options"),
        ("quantity", "price", "discount"),
        _COUNTS,
        ("final_sale", "requires_shipping"),
    )


class ParcelInline(PartInline):
    model, form, formset, max_num = Shipment, ParcelForm, ParcelFormSet, MAX_SHIPMENTS
    fields = (
        ("carrier", "tracking_number", "tracking_url"),
        ("shipped_at", "estimated_delivery", "delivered_at"),
        ("items",),
    )


class RefundInline(PartInline):
    model, form, formset, max_num = Refund, RefundForm, HolderFormSet, MAX_REFUNDS
    fields = (("amount", "refunded_at", "items"),)
