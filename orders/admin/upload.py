"""The admin's import page. The browser sends the file once to preview it and again to import it, so none is kept."""

from operator import itemgetter
from pathlib import Path
from typing import Any, cast

from django import forms
from django.http import QueryDict
from unfold import widgets

from chatsite.lib.text import storable
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope
from orders.admin.mappings import MEANING_LABELS
from orders.files.layouts import statuses
from orders.files.layouts.fields import FIELDS
from orders.files.layouts.mapping import Answers, UnknownColumns, UnknownStatuses
from orders.files.staging import stage
from orders.files.tables.cells import FileFault, Spelling
from orders.files.tables.encodings import ENCODINGS
from orders.files.tables.progress import NOTHING_IMPORTED

FIELD_CHOICES = [("", "Not read"), *sorted(((name, field.label) for name, field in FIELDS.items()), key=itemgetter(1))]


def fault_in_words(fault: FileFault) -> str:
    """The fault without its advice about the command's options."""
    return f"{str(fault).partition(', with --')[0].removesuffix('.')}."


class TableForm(forms.Form):
    """The upload of any kind of table."""

    tenant: "forms.ModelChoiceField[Tenant]" = forms.ModelChoiceField(
        None, empty_label=None, widget=widgets.UnfoldAdminSelectWidget
    )
    file = forms.FileField(
        widget=widgets.UnfoldAdminFileFieldWidget, help_text="CSV, zipped CSV or xlsx, of up to 100 MB."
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
    encoding = forms.ChoiceField(
        label="Encoding, if not UTF-8",
        choices=[("", "As before, or ask"), *ENCODINGS.items()],
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )

    def __init__(self, tenants: Any, *args: Any) -> None:
        super().__init__(*args)
        self.fields["tenant"].queryset = tenants  # type: ignore[attr-defined]

    @property
    def path(self) -> Path:
        return Path(self.cleaned_data["file"].temporary_file_path())

    @property
    def spelling(self) -> Spelling:
        given = self.cleaned_data
        return Spelling(given["dates"] or None, given["decimal"] or None, given["encoding"])


class UploadForm(TableForm):
    replace = forms.BooleanField(
        label="Replace other customers' orders",
        required=False,
        widget=widgets.UnfoldBooleanWidget,
        help_text="If a number in the file is already another customer's order, delete that order for good.",
    )

    def clean(self) -> None:
        """The answers to earlier questions come back with each step, as lists of names and of what they mean."""
        columns = self._pairs("column", "field")
        meanings = {status: meaning for status, meaning in self._pairs("status", "meaning").items() if meaning}
        is_known = all(meaning in statuses.meanings_for(status) for status, meaning in meanings.items())
        if not (is_known and set(columns.values()) <= {"", *FIELDS}):
            raise forms.ValidationError("The answers were not understood. Choose the file again.")
        self.cleaned_data["answers"] = Answers(columns, meanings, wants_to_map=self.data.get("step") == "columns")

    def _pairs(self, names: str, uses: str) -> dict[str, str]:
        posted = cast(QueryDict, self.data)
        return dict(zip(map(storable, posted.getlist(names)), posted.getlist(uses), strict=False))

    def run(self, *, write: bool) -> dict[str, Any]:
        given, staged = self.cleaned_data, None
        answers: Answers = given["answers"]
        try:
            with (
                tenant_scope(given["tenant"].pk),
                stage(self.path, self.spelling, replace=given["replace"], answers=answers) as staged,
            ):
                if write:
                    staged.write()
                counts = staged.report.statuses.most_common()
                by_status = [(MEANING_LABELS.get(status, status), count) for status, count in counts]
                return {"report": staged.report, "written": write, "statuses": by_status} | _carried(answers)
        except UnknownColumns as question:
            asked = {"columns": question.columns, "field_choices": FIELD_CHOICES, "question": fault_in_words(question)}
            return asked | _carried(answers._replace(columns={}))
        except UnknownStatuses as question:
            unknown = [
                (status, count, [(meaning, MEANING_LABELS[meaning]) for meaning in statuses.meanings_for(status)])
                for status, count in question.counts.items()
            ]
            return {"unknown_statuses": unknown, "question": fault_in_words(question)} | _carried(answers)
        except FileFault as fault:
            progress = staged.progress_in_words if staged else NOTHING_IMPORTED
            return {"fault": f"{fault_in_words(fault)} {progress}"} | _carried(answers)


def _carried(answers: Answers) -> dict[str, Any]:
    return {"given_columns": list(answers.columns.items()), "given_statuses": list(answers.statuses.items())}
