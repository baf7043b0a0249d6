"""Failures of a model call. Their text is for the server's log; clients get the code."""

from typing import Literal

Trouble = Literal["key", "model", "credit", "busy", "unreachable", "silent", "rejected", "window", "reasoning", "other"]


class ModelMisconfigured(Exception):
    """Raised when a model's settings cannot work, before any call is made."""


class ProviderError(Exception):
    """Raised by a provider when a model call fails. Its text goes to the server's log, and clients get only `code`.

    While nothing of the reply has been passed on, the call is retried as far as `retries` allows, and then goes to the
    next fallback model.
    """

    code = "provider_error"
    allows_fallback = True
    may_be_billed = False
    """The provider may have worked on the request, although nothing came of it."""
    trouble: Trouble | None = "other"
    """What the model's owner is told. `None` if the model is not at fault."""

    def __init__(self, message: str, *, retries: int = 0, retry_after: float = 0) -> None:
        """`retries` is how many more times the same model is worth asking, at least `retry_after` seconds apart."""
        super().__init__(message)
        self.retries, self.retry_after = retries, retry_after


class ConnectionFailed(ProviderError):
    """The server could not be reached. Often it had only closed an idle connection, so the first retry is at once."""

    trouble = "unreachable"


class ModelTimeout(ProviderError):
    """The model produced nothing for longer than its timeout."""

    code = "timeout"
    may_be_billed = True
    trouble = "silent"


class ContentFiltered(ProviderError):
    """The provider refused the prompt or withheld the reply on policy. No fallback model is asked."""

    code = "content_filter"
    allows_fallback = False
    trouble = None


class RanOutOfTokens(ProviderError):
    """The reply reached its limit before any of it was said, which is how hidden reasoning shows."""

    trouble = "reasoning"


class PromptTooLong(ProviderError):
    """The prompt does not fit the model's context window. The call is made again with less history."""

    trouble = "window"
