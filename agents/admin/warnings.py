"""Warns in the admin when a change of settings leaves a model or a cap unusable."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest

from agents.admin.standing_checks import caps_too_small, unusable_models
from chatsite.tenants.admin.base import TenantAdmin
from chatsite.tenants.scope import tenant_scope


class WarningAdmin(TenantAdmin):
    """The base for pages whose settings decide which models answer. It warns of what a change leaves unusable."""

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        # The first look-up of a price loads the whole table, which is too slow to hold the transaction for.
        transaction.on_commit(partial(_warn, request, obj.tenant_id))

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        super().delete_model(request, obj)
        transaction.on_commit(partial(_warn, request, obj.tenant_id))


def _warn(request: HttpRequest, tenant_id: int) -> None:
    with tenant_scope(tenant_id):
        texts = [finding.text for check in (unusable_models, caps_too_small) for finding in check()]
    for text in dict.fromkeys(texts):
        messages.warning(request, text)
