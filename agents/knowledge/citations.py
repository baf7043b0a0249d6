"""Middleware that makes a help-centre answer cite its articles, and removes links that no trusted text contains."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from agents.core import AgentUpdate, Finish, Runner, RunRequest, TextDelta, ToolResult
from agents.knowledge.tool import markdown_link, search_help_center
from chatsite.lib import offload
from chatsite.lib.text import link_target

SHARED_WORDS = 2

_SCHEME, _NEVER, _NOT_LAST = r"(?:https?://|www\.)", r"""\s<>"\\)\]""", ".,;:!?*_'"
# Scripts and punctuation that follow an address with no space between.
_UNSPACED = "\u060c\u061b\u061f\u0e00-\u0eff\u2018-\u2026\u2e80-\ud7af\uff00-\uffef"
_WHOLE = f"{_SCHEME}[^{_NEVER}]*[^{_NEVER}{_NOT_LAST}]"
_IN_PROSE = f"{_SCHEME}[^{_NEVER}{_UNSPACED}]*[^{_NEVER}{_UNSPACED}{_NOT_LAST}]"
_WHOLE_ADDRESS = re.compile(_WHOLE, re.IGNORECASE)
_ADDRESS = re.compile(rf"(?=[hw])(?:(?<=\]\(){_WHOLE}|{_IN_PROSE}|{_WHOLE})", re.IGNORECASE)
_RUNS_ON = re.compile(f"[{_NOT_LAST}]*[{_UNSPACED}]")
_DESTINATION = re.compile(r"\](?=[(:])(?!\(https?://)", re.IGNORECASE)
_EMPTY_DESTINATION = re.compile(r"\]\(\)")
_MAY_BE_IN_A_LINK = re.compile(r"[A-Za-z\]]")
_LINK_FIELD = re.compile(r'"(https?://[^"\s]+)"', re.IGNORECASE)
_LONG_WORD = re.compile(r"\w{4,}|\d+")


async def cite_articles(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    """Agent middleware for answers after a help-centre search. It drops unknown links, and adds missing sources."""
    has_searched = any(message.tool == search_help_center.name for message in request.messages)
    results: list[ToolResult] = []
    answer = _Answer(request, results) if has_searched else None  # A follow-up is answered from the same articles.
    async with aclosing(inner.stream(request)) as updates:
        async for update in updates:
            if answer is None and type(update) is TextDelta:
                yield update
                continue
            if type(update) is ToolResult and update.call.name == search_help_center.name:
                answer = answer or _Answer(request, results)
                answer.add(update.value)
            elif type(update) is ToolResult and not (isinstance(update.value, dict) and "error" in update.value):
                results.append(update)  # An error may repeat a link from the model's own arguments.
            if answer and (words := answer.feed(update.text) if type(update) is TextDelta else answer.flush()):
                if text := await answer.checked(words):
                    yield TextDelta(text)
            if answer and type(update) is Finish and (sources := await answer.sources()):
                yield TextDelta(sources)
            if type(update) is not TextDelta:
                yield update


class _Answer:
    def __init__(self, request: RunRequest, new_results: list[ToolResult]) -> None:
        self._new_results = new_results
        """What other tools have returned in this turn, such as an order with its tracking link."""
        self._passages: dict[str, dict[str, str]] = {}
        self._tenant_id = request.context.tenant_id
        results = [message.text for message in request.messages if message.role == "tool" and not message.hearsay]
        self._unread = [request.instructions, *results]
        """Trusted texts, whose addresses are collected once the answer holds one."""
        self._allowed: set[str] = set()
        self._word: list[str] = []
        self._word_size, self._may_be_link = 0, False
        self._said: list[str] = []

    def add(self, result: Any) -> None:
        for passage in result.get("passages", ()) if isinstance(result, dict) else ():
            self._passages.setdefault(passage["url"], passage)
            self._unread.append(f"{passage['url']} {passage['text']}")

    def feed(self, text: str) -> str:
        """Return the whole words so far. An unfinished word is held back, since it may be a link."""
        end = max(text.rfind(" "), text.rfind("\n")) + 1
        whole, rest = self.flush() + text[:end] if end else "", text[end:]
        self._word.append(rest)
        self._word_size += len(rest)
        self._may_be_link = self._may_be_link or bool(_MAY_BE_IN_A_LINK.search(rest))
        if self._word_size > 40 and not self._may_be_link:
            whole += self.flush()  # A script without spaces.
        return whole

    def flush(self) -> str:
        word = "".join(self._word)
        self._word, self._word_size, self._may_be_link = [], 0, False
        return word

    async def checked(self, text: str) -> str:
        """The text without any link that is not allowed."""
        if len(text) < 100 and "]" not in text and not _ADDRESS.search(text):
            self._said.append(text)
            return text
        while self._new_results:
            self._unread.append(self._new_results.pop().message().text)
        return await offload.if_long(self._tenant_id, len(text) + sum(map(len, self._unread)), self._checked, text)

    async def sources(self) -> str:
        """A "Source:" line to append if the model used articles but linked to none, or else an empty string."""
        said = "".join(self._said)
        size = len(said) + sum(len(passage["text"]) for passage in self._passages.values())
        return await offload.if_long(self._tenant_id, size, self._sources, said)

    def _sources(self, text: str) -> str:
        if any(url in text for url in self._passages):
            return ""
        said = {word[0] for word in _LONG_WORD.finditer(text.lower())}
        shared = {url: said.intersection(_LONG_WORD.findall(p["text"].lower())) for url, p in self._passages.items()}
        most = max(map(len, shared.values()), default=0)
        used = [self._passages[url] for url, words in shared.items() if len(words) >= max(SHARED_WORDS, most * 0.75)]
        used = used or list(self._passages.values())[: bool(said)]
        return f"\n\nSource: {', '.join(map(markdown_link, used))}" if used else ""

    def _checked(self, text: str) -> str:
        while self._unread:
            trusted = self._unread.pop()
            self._allowed.update(_ADDRESS.findall(trusted), _WHOLE_ADDRESS.findall(trusted))
            self._allowed.update(map(link_target, _LINK_FIELD.findall(trusted)))
        text = _ADDRESS.sub(self._if_allowed, text)
        text = _DESTINATION.sub("] ", _EMPTY_DESTINATION.sub("]", text))
        self._said.append(text)
        return text

    def _if_allowed(self, found: re.Match[str]) -> str:
        if (address := found[0]) not in self._allowed:
            return ""
        # Without a path, a client could read the text after it as more of the host's name.
        ends_in_host = "/" not in address.rpartition("//")[2]
        return f"{address} " if ends_in_host and _RUNS_ON.match(found.string, found.end()) else address
