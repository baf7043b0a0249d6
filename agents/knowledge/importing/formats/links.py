"""Makes a document's links absolute, since its article is shown at another address."""

import re
from urllib.parse import urljoin, urlsplit

from agents.knowledge.importing.formats.content import listed
from chatsite.lib.text import link_target

CODE = r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)|(?P<ticks>`{1,2}+)[^`\n]++(?P=ticks)"

_MARKDOWN_LINK = re.compile(
    rf"{CODE}"
    r"|(?<![!\\])\[(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]"
    r"""\( *+(?P<target><[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++)(?P<title> ++(?:"[^"\n]*+"|'[^'\n]*+'))? *+\)"""
    r"""|^(?P<label> {0,3}\[(?!\^)[^\[\]\n]++\]: *+)(?P<defined>\S++)(?= *+$| ++["'(])""",
    re.MULTILINE,
)
_SCHEMES = {"http", "https", "mailto", "tel", "sms"}


class Links:
    """Resolves links against `base`, which is empty if the document's address is unknown."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._unresolved: list[str] = []

    def absolute(self, target: str) -> str:
        """The target as an absolute address that is fit for Markdown, or nothing if it leads nowhere."""
        target = target.strip()
        try:
            address = urljoin(self._base or ("https:" if target.startswith("//") else ""), target)
            scheme = urlsplit(address).scheme
        except ValueError:
            return ""
        if target in ("", "#"):
            return ""
        if not scheme and not target.startswith("#"):
            self._unresolved.append(target)
        return link_target(address) if scheme in _SCHEMES else ""

    def in_markdown(self, text: str) -> str:
        return _MARKDOWN_LINK.sub(self._rewritten, text) if "]" in text else text

    def _rewritten(self, link: re.Match[str]) -> str:
        target = (link["target"] or link["defined"] or "").strip("<>")
        if not target or re.match(r"[A-Za-z][\w+.-]*:", target):
            return link[0]
        if link["label"]:
            # A line such as "[Note]: Free" looks like a definition too, so it is never removed.
            address = self.absolute(target)
            return link["label"] + address if address else link[0]
        address = self.absolute(target)
        return f"[{link['text']}]({address}{link['title'] or ''})" if address else link["text"]

    def skipped(self) -> tuple[str, ...]:
        if not self._unresolved:
            return ()
        return (
            f"These links were left out, as the file does not say which site they are on: {listed(self._unresolved)}. "
            "Write them in full, or import the page by its URL.",
        )
