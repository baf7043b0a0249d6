"""Decides which of a source's pages are wanted, by their paths."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

# Shopify lists such files in every store's sitemap. Deeper in a site, "agents.md" may be a real article.
_FOR_MACHINES = re.compile(
    r"^(?:/[a-z]{2}(?:-[a-z]{2,4})?)?/(?:(?:agents?|claude|skills?)\.(?:md|txt|json)|(?:robots|ai|ads|humans)\.txt)$"
    r"|/llms(?:-\w+)?\.txt$|^/\.well-known/",
    re.IGNORECASE,
)
_SITE = re.compile(r"^https?://[^/?#]*", re.IGNORECASE)


class Selection:
    """`include` and `exclude` hold a path's beginning on each line, in which `*` stands for anything."""

    def __init__(self, include: str, exclude: str) -> None:
        self._include, self._exclude = _patterns(include), _patterns(exclude)

    def objection_to_path(self, path: str) -> str:
        """Why the path is left out, or nothing if it is wanted."""
        if any(fnmatchcase(path, pattern) for pattern in self._exclude):
            return "Its path is excluded."
        if self._include and not any(fnmatchcase(path, pattern) for pattern in self._include):
            return "Its path is not among those to include."
        return ""

    def objection_to_url(self, url: str) -> str:
        path = _path_of(url)
        if _FOR_MACHINES.search(re.split("[?#]", path)[0]):
            return "It is written for crawlers and AI agents, not for customers."
        return self.objection_to_path(path)


def _path_of(address: str) -> str:
    return "/" + unquote(_SITE.sub("", address)).removeprefix("/")


def _patterns(lines: str) -> list[str]:
    paths = [line.strip() for line in lines.splitlines() if line.strip()]
    beginnings = [unquote(path) if path.startswith("*") else _path_of(path) for path in paths]
    return [re.sub(r"[\[?]", r"[\g<0>]", beginning) + "*" for beginning in beginnings]
