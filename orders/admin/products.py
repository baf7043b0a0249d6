"""The admin's pages for products and their variants."""

from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet, TextField
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import TabularInline
from unfold.decorators import action
from unfold.forms import PaginationInlineFormSet

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.admin.base import OpenToStaff, TenantAdmin
from chatsite.tenants.admin.guard import in_steps, own_transactions
from chatsite.tenants.models import Role
from chatsite.tenants.storage import batches, locks
from orders.admin.fields import OptionsField, PartForm
from orders.admin.product_upload import ProductUploadForm
from orders.catalogue.reading import pages
from orders.models import Product, Variant
from orders.models.products import revise
from orders.store import money
from orders.wording import counted, price_range

MOST_VARIANTS_IN_A_FORM = 150

_VARIANT_FIELDS = ("sku", "options", "price", "currency", "available", "is_listed")


class DescriptionField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser sends a line break as two characters, which would make a kept description too long."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class VariantForm(PartForm):
    options = OptionsField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["price"] = money(self.instance.price)

    def clean_price(self) -> Any:
        if (self.cleaned_data["price"] or 0) < 0:
            raise forms.ValidationError("A price may not be negative.")
        return self.cleaned_data["price"]


class LoneVariantForm(VariantForm):
    def clean(self) -> dict[str, Any] | None:
        if product := self.cleaned_data.get("product"):
            self.instance.tenant_id = self.instance.tenant_id or product.tenant_id
            _check_skus(product.tenant_id, [self])
        return super().clean()


class VariantFormSet(PaginationInlineFormSet):
    def clean(self) -> None:
        super().clean()
        edited = [form for form in self.forms if "sku" in form.changed_data and not form.cleaned_data.get("DELETE")]
        _check_skus(self.instance.tenant_id, edited)


def _check_skus(tenant_id: int | None, edited: list[Any]) -> None:
    """Django would check the constraint only in a form that has the tenant."""
    skus = [form.cleaned_data.get("sku") for form in edited]
    stored = Variant.objects.filter(tenant=tenant_id, sku__in=skus).select_related("product")
    holders = {variant.sku: variant for variant in stored}
    for form, sku in zip(edited, skus, strict=True):
        if sku in holders and holders[sku].pk != form.instance.pk:
            form.add_error("sku", f"“{holders[sku].product}” has a variant with this SKU.")
        elif sku and skus.count(sku) > 1:
            form.add_error("sku", "This SKU is given twice.")


class VariantPage(OpenToStaff):
    """What a variant's own page and the rows on its product's have in common."""

    changed_by = Role.SUPPORT
    fields: Any
    readonly_fields = ("in_words",)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Someone who may only read gets words in place of JSON."""
        if self.has_change_permission(request, obj):
            return self.fields
        return ["in_words" if name == "options" else name for name in self.fields]

    @admin.display(description="options")
    def in_words(self, variant: Variant) -> str:
        return ", ".join(OptionsField.as_text(variant.options).splitlines())


class VariantInline(VariantPage, TabularInline):
    model, form, formset = Variant, VariantForm, VariantFormSet
    fields = _VARIANT_FIELDS
    ordering = ("position", "pk")
    extra = 0
    hide_title = True

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1


class CatalogueAdmin(TenantAdmin):
    changed_by = Role.SUPPORT
    ordering = ("-pk",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return has_role(request, Role.OWNER, obj)

    def lock_rows(self, rows: QuerySet[Any]) -> None:
        """Wait for an import's batch, which locks a product and its variants in its own order."""
        for tenant_id in sorted(set(rows.values_list("tenant", flat=True))):
            locks.take_turns("catalogue", tenant_id)
        super().lock_rows(rows)

    def _set(self, request: HttpRequest, rows: QuerySet[Any], state: str, **values: bool) -> None:
        count = batches.update(rows, **values)
        messages.success(request, f"{counted(count, str(self.opts.verbose_name))} now {state}.")


@admin.register(Product)
class ProductAdmin(CatalogueAdmin):
    unwatched_fields = ("revision", "was_dropped")
    list_display = ("name", "source_id", "price", "available", "is_listed", "tenant")
    list_filter = ("tenant", "is_listed")
    list_select_related = ("tenant",)
    search_fields = ("name", "=source_id", "=variants__sku")
    actions = ("show", "hide")
    actions_list = ("import_file",)
    readonly_fields = ("all_variants",)
    formfield_overrides = {TextField: {"form_class": DescriptionField}}  # noqa: RUF012

    def get_fields(self, request: HttpRequest, obj: Product | None = None) -> Any:
        fields = ["tenant", ("name", "source_id"), "description", "keywords", ("url", "image_url"), "is_listed"]
        return [*fields, "all_variants"] if obj else fields

    def get_inlines(self, request: HttpRequest, obj: Product | None) -> Any:
        return [] if obj and obj.pk and obj.variants.count() > MOST_VARIANTS_IN_A_FORM else [VariantInline]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Read the variants of the products that are shown. An annotation might be worked out for all products."""
        changelist = super().get_changelist_instance(request)
        offers = defaultdict(list)
        shown = Variant._base_manager.filter(product__in=[row.pk for row in changelist.result_list], is_listed=True)
        for pk, *offer in shown.values_list("product", "price", "currency", "available"):
            offers[pk].append(offer)
        for product in changelist.result_list:
            product.offers = offers[product.pk]
        return changelist

    def price(self, product: Any) -> str:
        return price_range((money(price), currency) for price, currency, _ in product.offers)

    @admin.display(description="variants available")
    def available(self, product: Any) -> str:
        return f"{sum(is_available for *_, is_available in product.offers)} of {len(product.offers)}"

    @admin.display(description="variants")
    def all_variants(self, product: Product) -> str:
        url, count = reverse("admin:orders_variant_changelist"), counted(product.variants.count(), "variant")
        return format_html(
            '<a class="text-link" href="{}?product__id__exact={}">{}, as a list</a>', url, product.pk, count
        )

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for variant_form in formset.extra_forms:
            variant_form.instance.tenant_id = form.instance.tenant_id
        super().save_formset(request, form, formset, change)

    @in_steps
    @admin.action(description="List, so that customers find them", permissions=["change"])
    def show(self, request: HttpRequest, rows: QuerySet[Product]) -> None:
        self._set(request, rows, "listed", is_listed=True, was_dropped=False)

    @in_steps
    @admin.action(description="Unlist, so that customers do not find them", permissions=["change"])
    def hide(self, request: HttpRequest, rows: QuerySet[Product]) -> None:
        self._set(request, rows, "unlisted", is_listed=False, was_dropped=False)

    @own_transactions
    @action(description="Import a file", url_path="import", permissions=["add"])
    def import_file(self, request: HttpRequest) -> HttpResponse:
        given = (request.POST, request.FILES) if request.method == "POST" else ()
        form = ProductUploadForm(tenants_for(request, self.changed_by), *given)
        outcome = form.run(write=request.POST.get("step") == "import") if form.is_valid() else {}
        context = {**self.admin_site.each_context(request), "title": "Import products", "opts": self.opts, "form": form}
        return TemplateResponse(request, "admin/import_products.html", context | outcome)


@admin.register(Variant)
class VariantAdmin(VariantPage, CatalogueAdmin):
    form = LoneVariantForm
    fields = ("product", *_VARIANT_FIELDS)
    unwatched_fields = ("position",)
    autocomplete_fields = ("product",)
    list_display = ("sku", "product", "in_words", "amount", "available", "is_listed", "tenant")
    list_filter = ("tenant", "available", "is_listed")
    list_select_related = ("product", "tenant")
    search_fields = ("sku", "product__name", "options")
    actions = ("mark_available", "mark_unavailable")

    @admin.display(description="price", ordering="price")
    def amount(self, variant: Variant) -> str:
        return price_range([(money(variant.price), variant.currency)])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Variant]) -> None:
        products = set(queryset.values_list("product", flat=True))
        super().delete_queryset(request, queryset)
        for page in pages(products):
            revise(page)

    @in_steps
    @admin.action(description="Mark as available", permissions=["change"])
    def mark_available(self, request: HttpRequest, rows: QuerySet[Variant]) -> None:
        self._set(request, rows, "available", available=True)

    @in_steps
    @admin.action(description="Mark as not available", permissions=["change"])
    def mark_unavailable(self, request: HttpRequest, rows: QuerySet[Variant]) -> None:
        self._set(request, rows, "not available", available=False)
