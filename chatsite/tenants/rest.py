"""The base of every REST view: one way to authenticate, one error shape."""

from contextlib import ExitStack
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from rest_framework import exceptions, pagination
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request

from chatsite.tenants.callers import Caller, identify
from chatsite.tenants.problems import Problem, invalid, not_found
from chatsite.tenants.scope import tenant_scope


class Pages(pagination.CursorPagination):
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 200


class TenantView(GenericAPIView[Any]):
    """Runs its handler in the caller's tenant scope."""

    caller: Caller

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._scopes:
            response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response

    def perform_authentication(self, request: Request) -> None:
        self.caller = identify(request._request)
        self._scopes.enter_context(tenant_scope(self.caller.tenant.pk))


def answer_with_problem(error: Exception, context: dict[str, Any]) -> HttpResponseBase | None:
    match error:
        case Problem():
            return error.response()
        case Http404():
            return not_found("resource").response()
        case exceptions.ValidationError(detail=dict() as fields):
            return invalid(
                " ".join(f"{name}: {' '.join(map(str, notes))}" for name, notes in fields.items())
            ).response()
        case exceptions.ParseError() | RecursionError():
            return invalid("The body is not valid JSON.").response()
        case exceptions.APIException():
            return Problem(error.status_code, error.default_code, str(error.detail)).response()
    return None
