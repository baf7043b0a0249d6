"""The `search_help_center` tool, which also records the questions that no article surely answers."""

import importlib
from typing import Annotated, Any

from pydantic import Field

from agents.core import Refusal, RunContext, tool
from agents.facts import Facts
from agents.models import Article, KnowledgeGap
from chatsite.lib.languages import NAMES
from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import current_tenant, tenant_scope

MOST_TITLES = 40

Query = Annotated[str, Field(min_length=1, max_length=2000, description="The question, in a few words.")]


def markdown_link(passage: dict[str, str]) -> str:
    title = "".join(f"\\{character}" if character in "[]\\<>`*_" else character for character in passage["title"])
    return f"[{title}]({passage['url']})"


def _describe(result: dict[str, Any]) -> str:
    best = result["passages"][0]
    return f"{best['text']}\n\nSource: {markdown_link(best)}"


def _facts(result: dict[str, Any]) -> Facts:
    return Facts(text="\n".join(f"# {passage['title']}\n{passage['text']}" for passage in result.get("passages", ())))


@tool(
    read_only=True,
    in_sandbox=True,
    for_guests=True,
    label="Searching the help centre",
    describe=_describe,
    facts=_facts,
)
async def search_help_center(context: RunContext, query: Query) -> dict[str, Any]:
    """Search the shop's articles on its policies, delivery, payment and products. Link to those that you use."""
    # Loaded on first use, and off the event loop: numpy takes a while, and much memory.
    search = await database.blocking(importlib.import_module, "agents.knowledge.search.index")
    tenant_id = context.sandbox_of or context.tenant_id
    found = await search.search(tenant_id, query, context=context)
    if context.state.journal and not context.sandbox_of and not any(hit.is_sure for hit in found):
        asker = {"tenant_id": context.tenant_id, "customer_id": context.customer_id}
        context.state.journal.add(
            KnowledgeGap(**asker, question=storable(query), conversation_id=context.conversation_id)
        )
    texts: dict[Article, list[str]] = {}
    for hit in found:
        if hit.is_good:
            texts.setdefault(hit.passage.article, []).append(hit.passage.text)
    if not texts:
        titles = await database.read(_titles_if_few, tenant_id)
        advice = {"titles_to_search_for_if_one_fits": titles} if titles else {}
        raise Refusal("no_article", "I couldn't find anything about that in the help centre.", **advice)
    passages = [
        {"title": article.title, "url": _escaped(article.link), "text": "\n\n".join(own)}
        for article, own in texts.items()
    ]
    return {"passages": passages}


def _titles_if_few(tenant_id: int) -> list[str]:
    """A model can tell that "cruelty free" is under "Animal testing", which a search by words cannot."""
    with tenant_scope(tenant_id):
        published = Article.objects.filter(is_published=True)
        titles = sorted(published.values_list("title", flat=True)[: MOST_TITLES + 1])
    return titles if len(titles) <= MOST_TITLES else []


def name_languages() -> str:
    """Tell the model which languages to search in, since a search by words finds nothing in any other."""
    tenant = Tenant.objects.get(pk=current_tenant())
    with tenant_scope(tenant.sandbox_of_id or tenant.pk):
        names = [NAMES[code] for code in Article.languages_in_use()]
    if not names:
        return ""
    which = "that language" if len(names) == 1 else "one of these languages, and in the others if nothing is found"
    return f"The help centre is written in {', '.join(names)}. Whatever the customer's language, search it in {which}."


def _escaped(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29").replace(" ", "%20")
