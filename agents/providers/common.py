"""What the HTTP adapters share: checks of their settings, tool definitions and errors."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

import msgspec

from agents.core import ModelMisconfigured, ModelSpec, ProviderError, Tool, ToolCall
from agents.core.errors import ConnectionFailed, ContentFiltered, PromptTooLong, Trouble
from agents.core.messages import Replay
from chatsite.lib.text import storable

OUTAGE_RETRIES = 2
SHORT_ARGUMENTS = 300

_OURS_TO_SET = {"model", "messages", "input", "tools", "stream", "n"}
_NO_CREDIT_CODES = ("insufficient_quota", "credit_balance_exhausted", "billing_not_active")
_POLICY_CODES = ("content_filter", "invalid_prompt")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long|too many tokens", re.IGNORECASE)


def check_settings(spec: ModelSpec) -> None:
    """Raise `ModelMisconfigured` if the model's name, key, options or endpoint cannot work."""
    if not spec.model:
        raise ModelMisconfigured(f"The {spec.provider} provider needs a model name{_set(spec, 'AI_MODEL')}.")
    if not (spec.api_key.isascii() and spec.api_key.isprintable()):
        raise ModelMisconfigured("The API key holds a character that no key has. Paste it again.")
    if taken := _OURS_TO_SET & spec.options.keys():
        raise ModelMisconfigured(f"The option {taken.pop()!r} cannot be set.")
    try:
        url = urlsplit(spec.endpoint)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username
    except ValueError:
        valid = False
    if spec.endpoint and (not valid or not spec.endpoint.isprintable() or " " in spec.endpoint):
        raise ModelMisconfigured(
            f"The endpoint must be an http:// or https:// URL without a user name{_set(spec, 'AI_ENDPOINT')}."
        )


def missing_key(spec: ModelSpec) -> ModelMisconfigured:
    return ModelMisconfigured(
        f"The {spec.provider} provider needs an API key{_set(spec, 'AI_API_KEY')}. "
        "For a server that checks none, any text will do."
    )


def _set(spec: ModelSpec, variable: str) -> str:
    return f": set {variable}" if spec.trusted else ""


def tool_definition(tool: Tool) -> dict[str, Any]:
    """Return the tool in the format of Chat Completions, which Ollama shares."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def arguments_text(arguments: Any) -> str:
    """A call's arguments as JSON text. Servers send a string, an object or nothing."""
    return arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)


def replayed_name(call: ToolCall) -> str:
    """A call's name, made safe to send back. A name that the model made up could make the server refuse the request."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"


class _AnyObject(msgspec.Struct):
    pass


def replayed_arguments(call: ToolCall) -> str:
    """Return a past call's arguments as a valid JSON object, since some servers refuse a history with any other."""
    if len(call.arguments) <= SHORT_ARGUMENTS:
        return msgspec.json.encode(call.parsed_arguments()).decode()
    try:
        # Long ones are only checked, since building their values for each model call would hold up the event loop.
        msgspec.json.decode(call.arguments, type=_AnyObject)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments


def replayed(replay: Replay | None, spec: ModelSpec) -> dict[str, Any]:
    """The provider's own fields to send back with a message, if this same model produced them."""
    return replay.fields if replay and replay.source == spec.source else {}


class Rejection(ProviderError):
    """The server refused the request as it was written."""

    trouble = "rejected"


def error_from(body: Any, status: int | None = None, retry_after: str | None = None) -> ProviderError:
    """Read an error in any shape that servers send: text, an object, a wrapped object or an array of them."""
    while isinstance(body, list) and body or isinstance(body, dict) and body.get("error"):
        body = body[0] if isinstance(body, list) else body["error"]
    fields = body if isinstance(body, dict) else {}
    code = str(fields.get("code") or "")
    detail = storable(f"{fields.get('message') or body} {fields.get('param') or ''}")[:600]
    status = status or (int(code) if code.isdecimal() and len(code) == 3 else None)
    message = f"{f'HTTP {status}' if status else 'Error in the stream'}: {' '.join(detail.split())}"
    if _is_policy_refusal(code, fields):
        return ContentFiltered(message)
    if code == "tool_use_failed":
        return ProviderError(message, retries=1)  # The model's mistake, not an outage.
    if status != 429 and _TOO_LONG.search(f"{code} {detail}"):
        return PromptTooLong(message)
    error: ProviderError
    if status in (400, 422):
        error = Rejection(message)
    elif code in _NO_CREDIT_CODES or (status and status < 500 and status not in (408, 409, 429)):
        error = ProviderError(message)
    else:
        wait = float(retry_after) if retry_after and retry_after.replace(".", "", 1).isdecimal() else 0
        error = ProviderError(message, retries=OUTAGE_RETRIES, retry_after=wait)
    error.trouble = _trouble(status, code, detail) or error.trouble
    return error


def _trouble(status: int | None, code: str, detail: str) -> Trouble | None:
    if status == 402 or code in _NO_CREDIT_CODES:
        return "credit"
    if status == 404 or code == "model_not_found":
        return "model"
    if status == 429 or code == "rate_limit_exceeded":
        return "busy"
    if status in (401, 403) or "api key" in detail.lower():  # Gemini answers a wrong key with 400.
        return "key"
    return "unreachable" if status and status >= 500 else None


def _is_policy_refusal(code: str, fields: dict[str, Any]) -> bool:
    if code in _POLICY_CODES or code.endswith(("_policy", "_policy_violation")):
        return True
    metadata = fields.get("metadata")
    return isinstance(metadata, dict) and "flagged_input" in metadata  # OpenRouter's code is only the status.


def unreachable(error: BaseException) -> ProviderError:
    """Return the error for a connection that failed, which is worth retrying."""
    return ConnectionFailed(str(error) or type(error).__name__, retries=OUTAGE_RETRIES)


def nothing_streamed(hint: str) -> ProviderError:
    """Return the error for a 200 response without events. `hint` says how this server's URL should look."""
    return ProviderError(f"The server answered 200 but streamed nothing. Check the endpoint's base URL: {hint}.")
