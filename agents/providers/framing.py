"""Cutting a byte stream into lines and server-sent events, wherever the network split it."""

import json
from typing import Any, Generic, TypeVar

import msgspec

from agents.core import ProviderError
from chatsite.lib.text import has_more_values

T = TypeVar("T")

MAX_EVENT_BYTES = 2 * 1024 * 1024
MAX_EVENT_VALUES = 10_000


class Lines:
    """Splits a stream into lines.

    It works on bytes, since `str.splitlines` also breaks at characters that JSON may hold unescaped.
    """

    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._after_cr = False

    def feed(self, data: bytes) -> list[bytes]:
        if self._after_cr and data:
            data, self._after_cr = data.removeprefix(b"\n"), False
        lines = data.splitlines()
        if not lines:
            return lines
        self._after_cr = data[-1] == 13
        tail = b"" if data[-1] == 10 or self._after_cr else lines.pop()
        if lines and self._unfinished:
            lines[0] = bytes(self._unfinished) + lines[0]
            self._unfinished.clear()
        if tail:
            self._unfinished += tail
            _check_size(len(self._unfinished))
        return lines


class Events:
    """Gives the data of each event. Comments, other fields, empty events and `[DONE]` are dropped."""

    def __init__(self) -> None:
        self._lines = Lines()
        self._data: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> list[bytes]:
        events = []
        for line in self._lines.feed(data):
            if line.startswith(b"data:"):
                self._data.append(line[5:])
                self._size += len(line)
                if self._size > MAX_EVENT_BYTES:
                    _check_size(self._size)
            elif not line and self._data:
                if (event := b"\n".join(self._data).strip()) and event != b"[DONE]":
                    events.append(event)
                self._data, self._size = [], 0
        return events


END_OF_STREAM = b"\n\n"
"""Feed this last, for servers that leave the final line or event unterminated."""


class Decoder(Generic[T]):
    """Decodes one event's JSON into `shape`. Raises `ProviderError` if it is malformed or too large."""

    def __init__(self, shape: type[T]) -> None:
        self._shape = shape
        self._decode = msgspec.json.Decoder(shape, strict=False).decode

    def __call__(self, data: bytes) -> T:
        if len(data) > MAX_EVENT_VALUES and has_more_values(data, MAX_EVENT_VALUES):
            raise ProviderError(f"The server sent a chunk of more than {MAX_EVENT_VALUES:,} values.")
        try:
            return self._decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            pass
        try:
            # The standard parser also takes half a surrogate pair, which a token boundary can leave.
            return msgspec.convert(_whole_characters(json.loads(data.decode(errors="replace"))), self._shape)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise ProviderError(f"The server sent a chunk that cannot be read: {error}", retries=1) from None


def _whole_characters(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _check_size(size: int) -> None:
    if size > MAX_EVENT_BYTES:
        raise ProviderError(f"The server sent a chunk of more than {MAX_EVENT_BYTES:,} bytes.")
