"""Recognises a notice that a closed site shows in place of its pages, although it answers 200."""

import re
from collections import defaultdict
from urllib.parse import unquote, urlsplit

from agents.knowledge.importing.documents import Document
from agents.models import Article

SUSPICIOUS_COUNT = 3
"""From this many pages on, the same thing happening to all of them is taken for an outage."""
LONGEST_LONE_NOTICE = 800
LONGEST_VARYING_NOTICE = 2000

_CLOSED = re.compile(
    r"(?:under|undergoing|for|scheduled|performing|doing)(?: \w+)? maintenance|maintenance (?:mode|in progress)"
    r"|be (?:right back|back (?:soon|shortly|online))|(?:coming|opening) soon"
    r"|temporarily (?:unavailable|offline|closed|down)"
    r"|wartungs(?:arbeiten|modus)|wird (?:gerade|derzeit) gewartet|(?:gleich|bald|in kürze) wieder (?:da|für)"
    r"|(?:en|pour|mode) maintenance|maintenance en cours|(?:temporairement|momentanément) indisponible"
    r"|(?:en|por|modo|tareas de) mantenimiento|volve(?:mos|remos) (?:pronto|enseguida)"
    r"|(?:in|per|modalità) manutenzione|manutenzione in corso|torn(?:iamo|eremo) (?:presto|subito)"
    r"|(?:in|wegens|gepland) onderhoud|onderhoudsmodus|tijdelijk (?:offline|niet beschikbaar)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7a3]{2}|[^\W_]{4,}")


class Notices:
    """Judges the documents that are about to replace articles, and remembers the notices among them."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def learn_from(self, changes: list[tuple[Article, Document]]) -> None:
        replaced, reworded = defaultdict(set), defaultdict(set)
        for article, document in changes:
            replaced[document.body].add(article.body)
            reworded[_wording(document.body, article.source)].add(_wording(article.body, article.source))
            if _is_a_lone_notice(article, document):
                self._texts.add(document.body)
        for text, before in (*replaced.items(), *reworded.items()):
            if text and len(before) >= SUSPICIOUS_COUNT:
                self._texts.add(text)

    def include(self, document: Document, address: str) -> bool:
        return bool(self._texts) and not self._texts.isdisjoint((document.body, _wording(document.body, address)))


def _wording(text: str, address: str) -> str:
    """A short text without what a notice may vary in: the page's path, a time, or the request's number."""
    if len(text) > LONGEST_VARYING_NOTICE:
        return text
    text = text.replace(urlsplit(address).path, "")
    return re.sub("[0-9A-Za-z]+", lambda word: word[0] if word[0].isalpha() else "", text)


def _is_a_lone_notice(article: Article, document: Document) -> bool:
    """Whether a short page has too little to do with its article. A real change may show one sign, but seldom two."""
    if len(document.body) > LONGEST_LONE_NOTICE or document.is_draft:
        return False
    known = set(_WORD.findall(f"{unquote(urlsplit(article.source).path)}\n{article.title}\n{article.body}".lower()))
    is_retitled = document.title != article.title
    signs = (
        len(document.body) < len(article.body) / 2,
        _is_mostly_new(document.body, known),
        is_retitled and _is_mostly_new(document.title, known),
        is_retitled and bool(_CLOSED.search(f"{document.title}\n{document.body}")),
    )
    return sum(signs) >= 2


def _is_mostly_new(text: str, known: set[str]) -> bool:
    words = set(_WORD.findall(text.lower()))
    return not words or len(words & known) < len(words) / 2
