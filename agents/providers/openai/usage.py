"""Reading what a call used, from Chat Completions or from the Responses API."""

import msgspec

from agents.core import Usage


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class ReportedUsage(msgspec.Struct):
    """Token counts from either API. The two differ only in their names for the same counts."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None

    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None

    total_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    """What gateways in front of Anthropic's models call cache writes."""

    def read(self) -> Usage | None:
        if {self.prompt_tokens, self.completion_tokens, self.input_tokens, self.output_tokens} == {None}:
            return None
        prompt = self.prompt_tokens or self.input_tokens or 0
        output = self.completion_tokens or self.output_tokens or 0
        caching = self.prompt_tokens_details or self.input_tokens_details or _Details()
        reasoning = (self.completion_tokens_details or self.output_tokens_details or _Details()).reasoning_tokens or 0

        # Gemini and xAI bill reasoning as output, but leave it out of the output's count.
        if self.total_tokens:
            left_out = max(self.total_tokens - prompt - output, 0)
        else:
            left_out = reasoning if reasoning > output else 0
        return Usage(
            input_tokens=prompt,
            output_tokens=output + left_out,
            cached_input_tokens=caching.cached_tokens or 0,
            cache_write_tokens=caching.cache_write_tokens or self.cache_creation_input_tokens or 0,
            reasoning_tokens=max(reasoning, left_out),
        )
