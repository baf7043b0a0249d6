"""The base of every REST view: one way to authenticate, one error shape."""

import re
from contextlib import ExitStack
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponseBase
from rest_framework import exceptions, negotiation, pagination, serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request

from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller, identify
from chatsite.tenants.access.throttle import spend_permit
from chatsite.tenants.scope import tenant_scope
from chatsite.web.language import language_of
from chatsite.web.problems import Problem, deleted_meanwhile, invalid, not_found, unavailable


class Pages(pagination.CursorPagination):
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 200

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        limits = request.query_params.getlist("limit")
        if len(limits) > 1 or limits and not re.fullmatch("[1-9][0-9]{0,8}", limits[0]):
            raise invalid("limit must be a whole number above zero.")
        try:
            return super().paginate_queryset(queryset, request, view)
        except (exceptions.NotFound, ValueError, OverflowError, ValidationError):
            raise invalid("The cursor is not one that this server gave.") from None


class Text(serializers.CharField):
    """Unlike its base, it does not take a number for text."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class _Address(Text):
    def to_internal_value(self, data: Any) -> str:
        """Lower-case the address before it is validated, since that can make text longer."""
        return super().to_internal_value(data).lower()


class AddressSerializer(serializers.Serializer[None]):
    email = _Address(max_length=254, validators=serializers.EmailField().validators)


def validated(shape: type[serializers.Serializer[Any]], request: Request) -> Any:
    (body := shape(data=request.data)).is_valid(raise_exception=True)
    return body.validated_data


class AlwaysJson(negotiation.BaseContentNegotiation):
    """Reads and writes JSON whatever the headers say, as the streaming routes do, so that a plain `curl -d` works."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


async def _admit(request: HttpRequest) -> Caller:
    await spend_permit(request, caller := await identify(request), reading=True)
    return caller


class TenantView(GenericAPIView[Any]):
    """Runs its handler in the caller's tenant scope."""

    caller: Caller
    http_request: HttpRequest
    """Django's own request, for code that is shared with the streaming routes."""
    content_negotiation_class = AlwaysJson
    http_method_names: tuple[str, ...] = ("get", "post", "put", "patch", "delete")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.http_request = request
        with ExitStack() as self._scopes:
            response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response

    def perform_authentication(self, request: Request) -> None:
        self.caller = database.wait_for(_admit, self.http_request)
        self._scopes.enter_context(tenant_scope(self.caller.tenant.pk))


class ServiceView(TenantView):
    def perform_authentication(self, request: Request) -> None:
        super().perform_authentication(request)
        if self.caller.credential != "service":
            raise Problem(403, "forbidden", "This needs a service key.")


def answer_with_problem(error: Exception, context: dict[str, Any]) -> HttpResponseBase | None:
    problem = _as_problem(error)
    return problem.in_language(language_of(context["request"])).response() if problem else None


def _as_problem(error: Exception) -> Problem | None:
    match error:
        case Problem():
            return error
        case OperationalError() | InterfaceError():
            return unavailable()
        case IntegrityError() if database.lost_to_a_deletion(error):
            return deleted_meanwhile()
        case Http404():
            return not_found("resource")
        case exceptions.ValidationError():
            return invalid(" ".join(_faults(error.detail))[:1000])
        case exceptions.ParseError() | RecursionError():
            return invalid("The body is not valid JSON.")
        case exceptions.APIException():
            return Problem(error.status_code, error.default_code, str(error.detail))
    return None


def _faults(detail: Any, path: str = "") -> list[str]:
    if isinstance(detail, str):
        return [f"{path.removesuffix('non_field_errors').strip('.') or 'body'}: {detail}"]
    entries = detail.items() if isinstance(detail, dict) else enumerate(detail)
    return [
        fault
        for name, entry in entries
        for fault in _faults(entry, path if isinstance(entry, str) else f"{path}.{name}")
    ]
