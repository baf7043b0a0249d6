"""Middleware that adds the sources to a help-centre answer that links to none."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core import AgentUpdate, Finish, Runner, RunRequest, TextDelta, ToolResult
from agents.facts.support import supporting
from agents.knowledge.tool import markdown_link, search_help_center
from chatsite.lib import offload
from chatsite.lib.texts import Text


async def cite_articles(request: RunRequest, inner: Runner) -> AsyncGenerator[AgentUpdate, None]:
    """Agent middleware for answers after a help-centre search."""
    passages: list[dict[str, str]] = []
    said: list[str] = []
    async with aclosing(inner.stream(request)) as updates:
        async for update in updates:
            if type(update) is TextDelta:
                if passages:
                    said.append(update.text)
            elif type(update) is ToolResult and update.call.name == search_help_center.name:
                passages += update.value.get("passages", ()) if isinstance(update.value, dict) else ()
            elif type(update) is Finish and said:
                context = request.context
                if line := await offload.if_slow(
                    context.tenant_id, _sources, "".join(said), passages, context.language
                ):
                    yield TextDelta(line)
            yield update


def _sources(reply: str, passages: list[dict[str, str]], language: str) -> str:
    if any(passage["url"] in reply for passage in passages):
        return ""
    used = [passages[index] for index in supporting(reply, [passage["text"] for passage in passages], language)]
    links = {passage["url"]: markdown_link(passage) for passage in used}
    return f"\n\n{Text('facts.source', links=', '.join(links.values())).in_language(language)}" if links else ""
