"""An answer from the help centre names its articles, and links nowhere else."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from agents.core import AgentUpdate, Finish, Runner, RunRequest, TextDelta, ToolResult
from agents.knowledge.tool import markdown_link, search_help_center

SHARED_WORDS = 2

_ADDRESS = re.compile(r"""(?:https?://|www\.)[^\s<>"\\)\]]*[^\s<>"\\)\].,;:!?*_']""", re.IGNORECASE)
_DESTINATION = re.compile(r"\](?=[(:])(?!\(https?://)", re.IGNORECASE)
_EMPTY_DESTINATION = re.compile(r"\]\(\)")
_LONG_WORD = re.compile(r"\w{4,}|\d+")


async def cite_articles(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    has_searched = any(message.tool == search_help_center.name for message in request.messages)
    answer = _Answer(request) if has_searched else None  # A follow-up is answered from the same articles.
    async with aclosing(inner.stream(request)) as updates:
        async for update in updates:
            if answer is None and type(update) is TextDelta:
                yield update
                continue
            if type(update) is ToolResult and update.call.name == search_help_center.name:
                answer = answer or _Answer(request)
                answer.add(update.value)
            if answer and (text := answer.feed(update.text) if type(update) is TextDelta else answer.flush()):
                yield TextDelta(text)
            if answer and type(update) is Finish and (sources := answer.sources()):
                yield TextDelta(sources)
            if type(update) is not TextDelta:
                yield update


class _Answer:
    def __init__(self, request: RunRequest) -> None:
        self._passages: dict[str, dict[str, str]] = {}
        trusted = [message.text for message in request.messages if message.role == "tool" and not message.hearsay]
        self._allowed = set(_ADDRESS.findall(" ".join([request.instructions, *trusted])))
        self._word, self._said = "", ""

    def add(self, result: Any) -> None:
        for passage in result.get("passages", ()) if isinstance(result, dict) else ():
            self._passages.setdefault(passage["url"], passage)
            self._allowed.update(_ADDRESS.findall(f"{passage['url']} {passage['text']}"))

    def feed(self, text: str) -> str:
        """A word is held until it is whole, since it may be a link."""
        self._word += text
        end = max(self._word.rfind(" "), self._word.rfind("\n")) + 1
        if len(self._word) - end > 40 and not re.search("[A-Za-z\\]]", self._word[end:]):
            end = len(self._word)  # A script without spaces.
        whole, self._word = self._word[:end], self._word[end:]
        return self._checked(whole)

    def flush(self) -> str:
        word, self._word = self._word, ""
        return self._checked(word)

    def sources(self) -> str:
        """For a model that used articles and linked to none."""
        if any(url in self._said for url in self._passages):
            return ""
        said = set(_LONG_WORD.findall(self._said.lower()))
        shared = {url: said.intersection(_LONG_WORD.findall(p["text"].lower())) for url, p in self._passages.items()}
        most = max(map(len, shared.values()), default=0)
        used = [self._passages[url] for url, words in shared.items() if len(words) >= max(SHARED_WORDS, most * 0.75)]
        used = used or list(self._passages.values())[: bool(said)]
        return f"\n\nSource: {', '.join(map(markdown_link, used))}" if used else ""

    def _checked(self, text: str) -> str:
        text = _ADDRESS.sub(lambda found: found[0] if found[0] in self._allowed else "", text)
        text = _DESTINATION.sub("] ", _EMPTY_DESTINATION.sub("]", text))
        self._said += text
        return text
