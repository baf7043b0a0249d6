"""One request to an admin page: checking what its form says, and stamping the forms of its response."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.db import transaction
from django.db.models import Model
from django.forms import PasswordInput
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from chatsite.tenants.admin.guard import merging, stamps, submissions, wording
from chatsite.tenants.admin.guard.stamps import Stamp
from chatsite.tenants.models import Submission
from chatsite.tenants.storage import batches

if TYPE_CHECKING:
    from chatsite.tenants.admin.guard.pages import GuardedAdmin

_NOT_CONTENT = ("csrfmiddlewaretoken", stamps.FIELD, "_save", "_continue", "_addanother")


class Objection(NamedTuple):
    """Why a form is shown again, and not saved."""

    opening: str
    changes: list[str]
    ending: str


class GuardedRequest:
    """Runs an admin view, unless its form is a repeat or comes from a page that is out of date."""

    def __init__(
        self, admin: "GuardedAdmin", request: HttpRequest, view: object, url_name: str, object_id: str | None
    ) -> None:
        self._admin, self._request, self._object_id = admin, request, object_id
        self._page = url_name.removeprefix(f"{admin.opts.app_label}_{admin.opts.model_name}_")
        self._fresh = Stamp()
        self._actions = self._chosen_actions()
        self.has_own_transactions = (
            hasattr(view, "has_own_transactions")
            or self._is_action("has_own_transactions")
            or (len(self._actions) == 1 and _is_long_deletion(request))
            or (self._is_action("works_in_steps") and _are_many_chosen(request))
        )
        self.opened = Stamp.sent_with(request)
        self.objection: Objection | None = None
        self.submission: Submission | None = None

    def respond(self, view: Callable[[], HttpResponse]) -> HttpResponse:
        if self._request.method != "POST":
            self._stamp_row(self._row())  # Before the view reads it, so that a change in between is noticed later.
            return self._stamped(view())
        if self.has_own_transactions:
            return self._stamped(self._refusal(lock=False) or view())
        self._work_ahead()
        with transaction.atomic():
            if repeated := self._repeat():
                return repeated
            refusal = self._refusal(lock=True)
            response = refusal or view()
            if self.submission and (refusal or _asks_again(response)):
                self.submission.delete()
            return self._stamped(response)

    def _work_ahead(self) -> None:
        """Validate the form once before the transaction, so that slow look-ups are cached by the time it begins."""
        admin, request, row = self._admin, self._request, self._row()
        if (
            admin.has_change_permission(request, row)
            if row
            else self._page == "add" and admin.has_add_permission(request)
        ):
            admin.work_ahead(request)
            if self._page in ("add", "change"):
                admin.get_form(request, row, change=bool(row))(request.POST, request.FILES, instance=row).is_valid()

    def _repeat(self) -> HttpResponse | None:
        """Record the submission. If the same form was carried out before, return the response to its repeat."""
        if self.opened is None:
            return None
        admin, request = self._admin, self._request
        content = submissions.digest(sorted(item for item in request.POST.lists() if item[0] not in _NOT_CONTENT))
        # A list may be used for one action after another, but an add form adds once, even if it is edited in between.
        key = submissions.digest(self.opened.nonce, "" if self._page == "add" else content)
        submission, is_first = submissions.begin(key, content)
        if is_first:
            self.submission = submission
            return None
        row = admin.get_object(request, submission.added_id) if submission.added_id else self._row()
        if submission.content == content:
            return admin.response_repeat(request, row, submission)
        added = wording.about(row, "It was added.") if row else "What it added has been deleted since."
        self.objection = Objection(
            "Nothing was saved, since this form was sent before.", [added], "Save again only to add another."
        )
        return None

    def _refusal(self, *, lock: bool) -> HttpResponse | None:
        """The response that refuses a stale request, if it is one. For a change form it sets `objection` instead."""
        admin, request, opened = self._admin, self._request, self.opened
        own = self._row()
        named = [str(own.pk)] if own else []
        if opened:
            chosen = set(request.POST.getlist(ACTION_CHECKBOX_NAME))
            named = [pk for pk in opened.rows if self._object_id or pk in chosen]
        stored = admin.model._base_manager.filter(pk__in=named)
        if lock and named:
            admin.lock_rows(stored)
        rows = list(stored)
        if opened and self._object_id and len(rows) < len(named):
            return self._gone()
        if self._is_action("ignores_changes") or not all(admin.has_view_permission(request, row) for row in rows):
            return None
        if own and rows and self._page == "change":
            self._merge(rows[0])
            return None
        changes = [change for row in rows for change in self._changes_of(row, lock=lock)] if opened else []
        if opened and len(rows) < len(named):
            changes.append(f"Deleted since: {len(named) - len(rows)} of those that you chose.")
        if self._has_lost_its_stamp() and (own or self._actions):
            changes.append(wording.OUT_OF_DATE)
        if not changes:
            self._stamp_row(rows[0] if own and rows else None)
            return None
        opening = "Nothing was done, since there has been a change after you opened the page."
        messages.error(request, wording.listed(opening, changes, "Try again if you still mean to."))
        return redirect(request.get_full_path())

    def _changes_of(self, row: Model, *, lock: bool) -> list[str]:
        opened, pk = self.opened or Stamp(), str(row.pk)
        if whole := opened.rows[pk].get(stamps.WHOLE):
            return [] if whole == self._whole_digest(row) else [wording.about(row, "It has changed.")]
        names = stamps.differing(opened.rows[pk], self._fingerprint(row))
        changes = [wording.about(row, wording.now_is(row, name)) for name in names]
        if pk in opened.inlines:
            for inline in self._admin.stored_inlines(self._request, row, lock=lock):
                changes += inline.changes(opened.inlines[pk].get(inline.prefix, {}))
        return changes

    def _merge(self, row: Model) -> None:
        """Bring a change form up to date with the row, and set `objection` if the row has changed."""
        admin, request, pk = self._admin, self._request, str(row.pk)
        inlines = admin.stored_inlines(request, row, lock=True)
        self._stamp_row(row, inlines)
        if not admin.has_change_permission(request, row) or not (self.opened or self._has_lost_its_stamp()):
            return
        opened, data = self.opened or Stamp(), request.POST.copy()
        changes = [] if self.opened else [wording.OUT_OF_DATE]
        form_class = admin.get_form(request, row, change=True)
        changes += merging.merge_fields(form_class, data, row, opened.rows.get(pk, {}), self._fresh.rows[pk])
        for inline in inlines:
            before = opened.inlines.get(pk, {}).get(inline.prefix, {})
            if before != self._fresh.inlines[pk][inline.prefix]:
                changes += inline.merge(data, before if self.opened else None)
        request.POST = data  # type: ignore[assignment]
        if changes:
            opening = f"Nothing was saved, since this {admin.opts.verbose_name} has changed after you opened it."
            ending = "The form now has these changes together with what you typed. Check it, and save again."
            self.objection = Objection(opening, changes, ending)

    def _gone(self) -> HttpResponse:
        """Answer a form whose row has been deleted. What was typed is shown, so that it is not lost."""
        admin, request = self._admin, self._request
        title = f"This {admin.opts.verbose_name} has been deleted"
        if self._page != "change":
            messages.warning(request, f"{title} already.")
            return redirect(admin.url_name("changelist"))
        form = admin.get_form(request)(request.POST)
        hidden = [field.name for field in form if isinstance(field.field.widget, PasswordInput)]
        typed = [
            (form[name].label if name in form.fields else name, ", ".join(values))
            for name, values in request.POST.lists()
            if any(values) and name not in hidden and not wording.is_plumbing(name)
        ]
        context = {**admin.admin_site.each_context(request), "title": title, "opts": admin.opts, "typed": typed}
        return TemplateResponse(request, "admin/gone.html", context, status=409)

    def _has_lost_its_stamp(self) -> bool:
        """Whether a page sent the form without a valid stamp, as after an upgrade or a new SECRET_KEY.

        A script opened no page, so its request is never stale.
        """
        is_from_a_page = stamps.FIELD in self._request.POST or self._request.headers.get("Sec-Fetch-Mode") == "navigate"
        return self.opened is None and is_from_a_page

    def _row(self) -> Model | None:
        row: Model | None = self._admin.get_object(self._request, unquote(self._object_id)) if self._object_id else None
        return row

    def _chosen_actions(self) -> list[Any]:
        names = filter(None, self._request.POST.getlist("action")) if self._page == "changelist" else ()
        offered = self._admin.get_actions(self._request) if self._request.POST and self._page == "changelist" else {}
        return [offered[name][0] for name in names if name in offered]

    def _is_action(self, mark: str) -> bool:
        """Return whether the request is for a list action that carries this decorator's mark."""
        return bool(self._actions) and all(hasattr(action, mark) for action in self._actions)

    def _fingerprint(self, row: Model) -> stamps.Fingerprint:
        return stamps.fingerprint(row, self._admin.unwatched_fields)

    def _whole_digest(self, row: Model) -> str:
        inlines = self._admin.stored_inlines(self._request, row)
        parts = [sorted(map(stamps.value_digest, inline.fingerprints.values())) for inline in inlines]
        return stamps.value_digest({"row": self._fingerprint(row), "inlines": parts})

    def _stamp_chosen(self, rows: list[Model]) -> None:
        """Stamp the rows that an action is about. Many rows get one digest each, since a form's size is limited."""
        for row in rows:
            if len(rows) > batches.SIZE:
                self._fresh.rows[str(row.pk)] = {stamps.WHOLE: self._whole_digest(_loaded(row))}
            else:
                self._stamp_row(row)

    def _stamp_row(self, row: Model | None, inlines: list[merging.Inline] | None = None) -> None:
        """Puts the row as it is now, with its inline rows, into the stamp of the response."""
        if row is not None:
            inlines = self._admin.stored_inlines(self._request, row) if inlines is None else inlines
            self._fresh.rows[str(row.pk)] = self._fingerprint(_loaded(row))
            self._fresh.inlines[str(row.pk)] = {inline.prefix: inline.fingerprints for inline in inlines}

    def _stamped(self, response: HttpResponse) -> HttpResponse:
        """Have the response's forms carry a stamp of the rows that it shows."""
        add_to_forms = partial(self._fresh.add_to_forms, self._request)
        if not isinstance(response, TemplateResponse):
            if not response.streaming and response.get("Content-Type", "").startswith("text/html"):
                add_to_forms(response)
            return response
        context = response.context_data or {}
        if context.get("action_form") and "cl" in context:
            self._fresh.rows = {str(row.pk): self._fingerprint(row) for row in context["cl"].result_list}
            newest = context["cl"].root_queryset.order_by("-pk").values_list("pk", flat=True).first()
            self._fresh.newest = str(newest or "")
        elif self._actions:  # The page that asks to confirm an action.
            self._stamp_chosen(list(islice(context.get("queryset", ()), settings.DATA_UPLOAD_MAX_NUMBER_FIELDS)))
        response.add_post_render_callback(add_to_forms)
        return response


def _loaded(row: Model) -> Model:
    """Return the row with its deferred fields read."""
    if deferred := row.get_deferred_fields():
        row.refresh_from_db(fields=list(deferred))
    return row


def _are_many_chosen(request: HttpRequest) -> bool:
    return request.POST.get("select_across") == "1" or len(request.POST.getlist(ACTION_CHECKBOX_NAME)) > batches.SIZE


def _is_long_deletion(request: HttpRequest) -> bool:
    """Whether this deletion runs outside the page's transaction.

    Its confirmation page may read a whole table, and many rows are deleted in batches.
    """
    form = request.POST
    return form.get("action") == "delete_selected" and ("post" not in form or _are_many_chosen(request))


def _asks_again(response: HttpResponse) -> bool:
    """Whether the view did nothing: it refused, or shows a form with errors, or asks for a confirmation."""
    context = getattr(response, "context_data", None) or {}
    has_errors = context.get("errors") or getattr(context.get("form"), "errors", None)
    return response.status_code >= 400 or bool(has_errors) or "protected" in context or "asks_again" in context
