"""Text that runs from right to left. `chat/dom.js` and `chat/isolating.js` follow the same rules."""

import re

from django.utils.html import conditional_escape
from django.utils.safestring import SafeString

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_NOT_PROSE = re.compile(r"`[^`\n]*`|(?:https?://|www\.)[!-~]+", re.IGNORECASE)
_WORD = re.compile(r"[\w@.\u0300-\u036f\u0591-\u05c7\u064b-\u065f-]+")
_SAMPLE = 10_000

_TAG = re.compile(r"(<[^>]*>)")
_PHRASE = re.compile(f"(?P<run>[{_LETTERS}](?:[{_LETTERS}0-9 .,/%-]*[{_LETTERS}])?)")
# Entities, plain numbers and whatever follows a Latin letter are in order already, and are only passed over.
_CODE = re.compile(
    r"(?P<run>https?://(?:[!-%'-~]|&amp;)*[\w/]"
    r"|[#+$€£]?\d[A-Za-z\d]*(?:[-./:,_@][A-Za-z\d]+| [A-Z\d]+\b)+%?|[#+$€£]\d\w*"
    # In a list of items, a Latin name or order number would take the next item's quantity with it.
    rf"|[A-Za-z](?:&#?\w+;|[^{_LETTERS}×&])*?(?=(?:[,;:] | \()\d+ × \D))"
    rf"|&#?\w+;|\d+|[A-Za-z][^{_LETTERS}]*",
    re.ASCII,
)


def direction_of(text: str) -> str:
    """Return "rtl" or "ltr" by the majority of words, leaving out codes.

    A browser would go by the first letter, which is often a carrier's or a product's.
    """
    if not _RIGHT_TO_LEFT.search(text, 0, _SAMPLE):
        return "ltr"
    words = _WORD.findall(_NOT_PROSE.sub(" ", text[:_SAMPLE]))
    others = [word for word in words if not _RIGHT_TO_LEFT.search(word)]
    left_to_right = sum(any(map(str.isalpha, word)) and not re.search("[0-9@]", word) for word in others)
    return "rtl" if len(words) - len(others) >= max(left_to_right, 1) else "ltr"


def keep_in_order(content: str, direction: str) -> SafeString:
    """Return HTML in which what runs against `direction` is isolated. Content that is not marked safe is escaped.

    Otherwise `2024-0012` is shown as `0012-2024` after an Arabic word, and a name turns the figures beside it round.
    """
    html = conditional_escape(content)
    if not _RIGHT_TO_LEFT.search(html):
        return SafeString(html)
    pattern, other = (_CODE, "ltr") if direction == "rtl" else (_PHRASE, "rtl")

    def isolate(found: re.Match[str]) -> str:
        return f'<bdi dir="{other}">{found[0]}</bdi>' if found["run"] else found[0]

    return SafeString("".join(part if part[:1] == "<" else pattern.sub(isolate, part) for part in _TAG.split(html)))
