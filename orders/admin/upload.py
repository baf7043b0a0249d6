"""The admin's import page. The browser sends the file once to preview it and again to import it, so none is kept."""

from pathlib import Path
from typing import Any

from django import forms
from unfold import widgets

from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope
from orders.files.cells import FileFault, Spelling
from orders.files.staging import stage

PREVIEWED = 10


class UploadForm(forms.Form):
    tenant: "forms.ModelChoiceField[Tenant]" = forms.ModelChoiceField(
        None, empty_label=None, widget=widgets.UnfoldAdminSelectWidget
    )
    file = forms.FileField(
        widget=widgets.UnfoldAdminFileFieldWidget,
        help_text="A plain, Shopify or WooCommerce file, as CSV or xlsx, of up to 100 MB.",
    )
    dates = forms.ChoiceField(
        label="01/02/2027 means",
        choices=[("", "Tell from the file"), ("dmy", "1 February"), ("mdy", "January 2")],
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices=[("", "Tell from the file"), (".", "Point: 1,234.50"), (",", "Comma: 1.234,50")],
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )
    replace = forms.BooleanField(
        label="Replace other customers' orders",
        required=False,
        widget=widgets.UnfoldBooleanWidget,
        help_text="If a number in the file is already another customer's order, delete that order for good.",
    )

    def __init__(self, tenants: Any, *args: Any) -> None:
        super().__init__(*args)
        self.fields["tenant"].queryset = tenants  # type: ignore[attr-defined]

    def run(self, *, write: bool) -> dict[str, Any]:
        given = self.cleaned_data
        spelling = Spelling(given["dates"] or None, given["decimal"] or None)
        path, staged = Path(given["file"].temporary_file_path()), None
        try:
            with tenant_scope(given["tenant"].pk), stage(path, spelling, replace=given["replace"]) as staged:
                if write:
                    staged.write()
                statuses = staged.statuses.most_common()
                return {"staged": staged, "orders": staged.first(PREVIEWED), "written": write, "statuses": statuses}
        except FileFault as fault:
            cause = str(fault).partition(", with --")[0].removesuffix(".")
            return {"fault": f"{cause}. {staged.progress_in_words if staged else 'Nothing was imported.'}"}
