"""The base of every admin page. It wraps all of a page's URLs, so a view that is added later is covered too."""

from collections import Counter
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar

from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from unfold.admin import ModelAdmin

from chatsite.tenants.admin.guard import ahead, merging, wording
from chatsite.tenants.admin.guard.visit import GuardedRequest
from chatsite.tenants.models import Submission

View = TypeVar("View", bound=Callable[..., Any])


def own_transactions(view: View) -> View:
    """Mark a view or list action as too slow for one transaction. It must then be safe to repeat by itself."""
    vars(view)["has_own_transactions"] = True
    return view


def in_steps(action: View) -> View:
    """Mark a list action that makes a `batches.step` of each row. With many rows, each gets its own transaction."""
    vars(action)["works_in_steps"] = True
    return action


def ignores_changes(action: View) -> View:
    """Mark a list action to run even from a stale page, as an emergency stop must."""
    vars(action)["ignores_changes"] = True
    return action


class GuardedAdmin(ModelAdmin):
    unwatched_fields: tuple[str, ...] = ()
    """Fields that the system keeps up by itself. A change to one does not make a page stale."""

    @property
    def urls(self) -> list[URLPattern]:
        return [
            URLPattern(each.pattern, self._guarded(each.callback, each.name or ""), each.default_args, each.name)
            for each in self.get_urls()
        ]

    def _guarded(self, view: Callable[..., HttpResponse], url_name: str) -> Callable[..., HttpResponse]:
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if not self.admin_site.has_permission(request):
                return view(request, *args, **kwargs)  # It leads to the login page.
            guarded_request = GuardedRequest(self, request, view, url_name, kwargs.get("object_id") or kwargs.get("id"))
            vars(request)["guarded_request"] = guarded_request
            with ahead.keeping_results():
                return guarded_request.respond(partial(view, request, *args, **kwargs))

        return update_wrapper(guarded, view)

    def work_ahead(self, request: HttpRequest) -> None:
        """Runs before the transaction of a page that saves a row. Override it to begin slow work with `once`."""

    def lock_rows(self, rows: QuerySet[Any]) -> None:
        """Lock the rows until the transaction ends. Override it to take other locks first, in the writers' order."""
        list(rows.order_by("pk").select_for_update(no_key=True).values_list("pk"))

    def stored_inlines(self, request: HttpRequest, row: Model, *, lock: bool = False) -> list[merging.Inline]:
        found, uses = [], Counter[str]()
        for formset_class, inline in self.get_formsets_with_inlines(request, row):
            prefix = formset_class.get_default_prefix()
            uses[prefix] += 1
            rows = inline.get_queryset(request).filter(**{formset_class.fk.name: row})
            rows = rows.select_for_update(of=["self"]) if lock else rows
            numbered = prefix if uses[prefix] == 1 else f"{prefix}-{uses[prefix]}"
            found.append(merging.Inline(formset_class, numbered, list(rows if rows.ordered else rows.order_by("pk"))))
        return found

    def form_nonce(self, request: HttpRequest) -> str | None:
        """The submitted form's random value, which is the same if the form is sent again."""
        opened = vars(request)["guarded_request"].opened
        return opened.nonce if opened else None

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        form_class = super().get_form(request, obj, **kwargs)
        objection: Any = getattr(vars(request).get("guarded_request"), "objection", None)
        if objection is None:
            return form_class

        class StaleForm(form_class):  # type: ignore[valid-type, misc]
            """Always invalid, so that it is shown again with the changes and is not saved."""

            def full_clean(self) -> None:
                super().full_clean()
                changes = [*objection.changes, *merging.passwords_to_retype(self)]
                self.add_error(None, wording.listed(objection.opening, changes, objection.ending))

        return StaleForm

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        if submission := getattr(vars(request).get("guarded_request"), "submission", None):
            submission.added_id = str(obj.pk)
            submission.save()
        return super().log_addition(request, obj, message)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        guarded_request: GuardedRequest = vars(request)["guarded_request"]
        if guarded_request.opened and guarded_request.opened.newest:  # “Select all” means those that there were.
            queryset = queryset.filter(pk__lte=guarded_request.opened.newest)
        if not guarded_request.has_own_transactions:
            is_for_all = request.POST.get("select_across") == "1"
            chosen = queryset if is_for_all else queryset.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME))
            self.lock_rows(self.model._base_manager.filter(pk__in=chosen.values("pk")))
        return super().response_action(request, queryset)

    def response_repeat(self, request: HttpRequest, row: Model | None, first: Submission) -> HttpResponse:
        """The answer to a form that was carried out before. `row` is the one that it added or was about, if any."""
        if row and "_popup" in request.POST:  # The form that opened it still waits for the row.
            answer: HttpResponse = (
                self.response_add(request, row) if first.added_id else self.response_change(request, row)
            )
            return answer
        messages.info(request, "This form had been received already, so it was not carried out a second time.")
        if row and first.added_id:
            return redirect(self.url_name("change"), row.pk)
        is_list = request.resolver_match and request.resolver_match.view_name == self.url_name("changelist")
        return redirect(request.get_full_path() if row or is_list else self.url_name("changelist"))

    def url_name(self, page: str) -> str:
        return f"{self.admin_site.name}:{self.opts.app_label}_{self.opts.model_name}_{page}"
