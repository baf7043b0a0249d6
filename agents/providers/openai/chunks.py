"""Reading the chunks of one streamed Chat Completions reply."""

from typing import Any

import msgspec

from agents.core import Finish, ModelSpec, Update, Usage
from agents.core.messages import Replay
from agents.core.updates import CallProgress, FinishReason, ReasoningDelta
from agents.providers import common
from agents.providers.framing import Decoder
from agents.providers.openai.calls import CallAssembler, CallFragment
from agents.providers.openai.usage import ReportedUsage
from agents.providers.think_tags import ThinkTags

_REASONS: dict[str, FinishReason] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "content_filter",
}


class _Delta(msgspec.Struct):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[CallFragment] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    id: Any = None
    model: str | None = None
    usage: ReportedUsage | None = None
    error: Any = None


_decode = Decoder(_Chunk)


class ChunkReader:
    def __init__(self, spec: ModelSpec) -> None:
        self._source = spec.source
        self._tags = ThinkTags(thinking=spec.profile.starts_in_thinking)
        self._calls = CallAssembler()
        self._reasoning: dict[str, list[str]] = {}
        self._reasoning_blocks: dict[str, dict[str, Any]] = {}
        self._block_texts: dict[tuple[str, str], list[str]] = {}
        self._first: _Chunk | None = None
        self._reason: str | None = None
        self._usage: Usage | None = None
        self._saw_chunk = False

    def read(self, event: bytes) -> list[Update]:
        chunk = _decode(event)
        self._saw_chunk = True
        if chunk.error:
            raise common.error_from(chunk.error)
        if self._first is None and chunk.model:
            self._first = chunk
        if chunk.usage:
            self._usage = chunk.usage.read() or self._usage
        if not chunk.choices:
            return []
        choice = chunk.choices[0]
        if choice.error or choice.finish_reason == "error":
            raise common.error_from(choice.error or "The server ended the reply with an error.")
        self._reason = choice.finish_reason or self._reason
        if (delta := choice.delta) is None:
            return []

        updates: list[Update] = []
        if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
            updates.append(self._reasoning_of(delta))
        if type(content := delta.content or delta.refusal) is str:
            updates += self._tags.feed(content)
        elif isinstance(content, list):
            for part in content:
                is_text = isinstance(part, dict) and part.get("type") == "text"
                updates += self._tags.feed(str(part.get("text") or "")) if is_text else [ReasoningDelta(str(part))]
        if delta.tool_calls:
            updates.append(CallProgress(sum(map(self._calls.add, delta.tool_calls))))
        return updates

    def finish(self) -> list[Update]:
        if not self._saw_chunk:
            raise common.nothing_streamed("it usually ends in /v1")
        calls = self._calls.calls(self._source)
        reason: FinishReason = "unconfirmed"
        if self._reason:
            # Gemini adds the cause, as in "content_filter: PROHIBITED_CONTENT".
            reason = _REASONS.get(self._reason.partition(":")[0], "tool_calls" if calls else "stop")
        kept: dict[str, Any] = {name: "".join(pieces) for name, pieces in self._reasoning.items()}
        for (key, name), pieces in self._block_texts.items():
            self._reasoning_blocks[key][name] = "".join(pieces)
        if self._reasoning_blocks:
            kept["reasoning_details"] = list(self._reasoning_blocks.values())
        first = self._first or _Chunk()
        replay = Replay(self._source, kept) if calls and kept else None
        finish = Finish(reason, self._usage, first.model or "", str(first.id or ""), replay)
        return [*self._tags.flush(), *calls, finish]

    def _reasoning_of(self, delta: _Delta) -> ReasoningDelta:
        size = 0
        for piece in delta.reasoning_details or ():
            # Only the merged block passes the provider's signature check.
            key = f"{piece.get('type')} {piece.get('index')}"
            block = self._reasoning_blocks.setdefault(key, {})
            for name, value in piece.items():
                if name in ("text", "summary", "data") and isinstance(value, str):
                    self._block_texts.setdefault((key, name), []).append(value)
                    size += len(value)
                elif value or name not in block:
                    block[name] = value
        field = "reasoning_content" if delta.reasoning_content else "reasoning"
        if isinstance(text := delta.reasoning_content or delta.reasoning, str):
            self._reasoning.setdefault(field, []).append(text)
            return ReasoningDelta(text)
        return ReasoningDelta(" " * size)
