"""Failures of a model call. Their text is for the server's log; clients get the code."""

from typing import Literal

Trouble = Literal["key", "model", "credit", "busy", "unreachable", "silent", "rejected", "window", "reasoning", "other"]


class ModelMisconfigured(Exception):
    """The settings cannot work, and no call was made."""


class ProviderError(Exception):
    code = "provider_error"
    allows_fallback = True
    may_be_billed = False
    """The provider may have worked on the request, although nothing came of it."""
    trouble: Trouble | None = "other"
    """What the model's owner is told. `None` if the model is not at fault."""

    def __init__(self, message: str, *, retries: int = 0, retry_after: float = 0) -> None:
        """`retries` is how many more times the same model is worth asking."""
        super().__init__(message)
        self.retries, self.retry_after = retries, retry_after


class ConnectionFailed(ProviderError):
    """Often only a kept-alive connection that the server had closed, so the first retry need not wait."""

    trouble = "unreachable"


class ModelTimeout(ProviderError):
    code = "timeout"
    may_be_billed = True
    trouble = "silent"


class ContentFiltered(ProviderError):
    code = "content_filter"
    allows_fallback = False
    trouble = None


class RanOutOfTokens(ProviderError):
    """The reply reached its limit before any of it was said, which is how hidden reasoning shows."""

    trouble = "reasoning"


class PromptTooLong(ProviderError):
    trouble = "window"
