"""The questions and answers that a page states for search engines, as schema.org's FAQPage."""

import json
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup


def stated_answers(page: BeautifulSoup) -> dict[str, str]:
    """Each question with its answer. Both may hold HTML."""
    answers: dict[str, str] = {}
    for script in page.select("script[type*='ld+json' i]"):
        try:
            # Themes write line breaks into the strings, which strict JSON forbids.
            answers.update(_answers(json.loads(script.get_text(), strict=False), in_faq=False))
        except (ValueError, RecursionError):
            continue  # Search engines ignore it too, and the page is judged by its text.
    return answers


def _answers(node: Any, in_faq: bool) -> Iterator[tuple[str, str]]:
    """Only an FAQPage counts: the answers of a QAPage are written by visitors."""
    if isinstance(node, list):
        # In a graph, the page refers to questions that stand beside it.
        in_faq = in_faq or any(map(_is_faq, node))
        for item in node:
            yield from _answers(item, in_faq)
    elif isinstance(node, dict):
        if in_faq and "acceptedAnswer" in node:
            question, accepted = node.get("name"), node["acceptedAnswer"]
            parts = accepted if isinstance(accepted, list) else [accepted]
            texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
            answer = "\n\n".join(text for text in texts if isinstance(text, str))
            if isinstance(question, str) and answer.strip():
                yield question, answer
        else:
            for value in node.values():
                yield from _answers(value, in_faq or _is_faq(node))


def _is_faq(node: Any) -> bool:
    return isinstance(node, dict) and "FAQPage" in str(node.get("@type"))
