"""Refusals that reach a client as an HTTP status."""

from http import HTTPStatus

from django.http import JsonResponse

from chatsite.lib.texts import catalogues


class Problem(Exception):
    """An error with an HTTP status and a code. `detail` is shown to the client, so it holds no exception's text."""

    def __init__(self, status: int, code: str, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.status, self.code, self.detail = status, code, detail
        self.headers: dict[str, str] = {}
        if retry_after is not None:
            self.headers["Retry-After"] = str(max(retry_after, 1))
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"

    def in_language(self, language: str) -> "Problem":
        """Return it with the language's text for its code. What only a programmer meets has none, and stays English."""
        if not (detail := catalogues().get(language, {}).get(f"errors.{self.code}")):
            return self
        translated = Problem(self.status, self.code, detail)
        translated.headers = self.headers
        return translated

    def response(self) -> JsonResponse:
        """The problem as an RFC 9457 JSON response."""
        document = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
        }
        return JsonResponse(document, status=self.status, headers=self.headers, content_type="application/problem+json")


def invalid(detail: str) -> Problem:
    return Problem(400, "invalid_request", detail)


def key_reused() -> Problem:
    return Problem(422, "idempotency_key_reused", "This Idempotency-Key was used for a different request.")


def not_found(thing: str) -> Problem:
    """The one answer for both "does not exist" and "is not yours"."""
    return Problem(404, "not_found", f"There is no such {thing}.")


def deleted_meanwhile() -> Problem:
    return Problem(409, "deleted_meanwhile", "What this refers to has just been deleted, so it was not saved.")


def unavailable() -> Problem:
    return Problem(503, "unavailable", "The service is briefly unavailable. Please try again.", retry_after=5)


def internal_error() -> Problem:
    return Problem(500, "internal_error", "Something went wrong on our side.")
