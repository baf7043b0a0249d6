"""Recognises a notice that a closed site shows in place of its pages, although it answers 200."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

from agents.knowledge.importing.documents import Document
from agents.models import Article

SUSPICIOUS_COUNT = 3
"""From this many pages on, the same thing happening to all of them is taken for an outage."""
LONGEST_WORDED_NOTICE = 600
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
_WORD = re.compile(r"\w{4,}")


class Notices:
    """Judges the documents that are about to replace articles, and remembers the notices among them."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def learn_from(self, changes: list[tuple[Article, Document]]) -> None:
        replaced, reworded = defaultdict(set), defaultdict(set)
        for article, document in changes:
            replaced[document.body].add(article.body)
            reworded[_wording(document.body, article.source)].add(_wording(article.body, article.source))
            if _says_it_is_closed(article, document):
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


def _says_it_is_closed(article: Article, document: Document) -> bool:
    """A real page may mention maintenance too, but then it keeps its title or most of its words."""
    if len(document.body) > LONGEST_WORDED_NOTICE or document.title == article.title:
        return False
    text = f"{document.title}\n{document.body}"
    if not _CLOSED.search(text):
        return False
    words = set(_WORD.findall(f"{article.title}\n{article.body}".lower()))
    return len(words & set(_WORD.findall(text.lower()))) < len(words) / 2
