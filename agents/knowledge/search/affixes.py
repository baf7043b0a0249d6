"""The particles, prefixes and endings that Korean, Hebrew and Arabic join to a word."""

import re
from collections.abc import Container
from itertools import product
from typing import NamedTuple

SHORTEST_ROOT = 3

_KOREAN_ENDINGS = (
    "은 는 이 가 을 를 의 에 에서 에게 께 한테 로 으로 와 과 랑 이랑 도 만 부터 까지 보다 처럼 마다 나 들 요 "
    "입니다 입니까 이에요 예요 인가요 이며 이고 합니다 합니까 해요 하나요 할까요 하고 하기 하는 하면 하려면 "
    "하시면 하실 하신 하세요 해주세요 할 한 해 됩니다 되나요 돼요 되는 되면 된 될 습니다 나요 어요"
)
_KOREAN_ENDING = re.compile(f"(?<=..)(?:{'|'.join(_KOREAN_ENDINGS.split())})$|(?<=^.)[은는을를]$")
_LONGEST_KOREAN_WORD = 20
_VOWEL_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")
_PLAIN_LETTERS = str.maketrans("ךםןףץأإآىة", "כמנפצ" + "ا" * 3 + "يه")


class _Affixes(NamedTuple):
    prefixes: list[str]
    endings: list[str]


def with_plain_letters(text: str) -> str:
    """Drop Hebrew and Arabic vowel marks, and write each letter in one form, since writers differ in both."""
    return _VOWEL_MARKS.sub("", text).translate(_PLAIN_LETTERS)


def _affixes(conjunctions: str, prefixes: str, endings: str) -> _Affixes:
    joined = product(["", *conjunctions.split()], ["", *prefixes.split()])
    return _Affixes(list(map("".join, joined)), ["", *with_plain_letters(endings).split()])


_HEBREW = _affixes("ו ש כש", "ה ב ל כ מ מה", "ים ות ה ת י")
_ARABIC = _affixes("و ف", "ال بال كال لل ب ل", "ات ان ون ين ة ي ك كم نا ها تي تك")


def without_particles(word: str) -> str:
    """A Korean word without the particles and endings after it. Any other word is left as it is."""
    if len(word) <= _LONGEST_KOREAN_WORD:
        while ending := _KOREAN_ENDING.search(word):
            word = word[: ending.start()]
    return word


def other_forms(word: str, known: Container[str]) -> set[str]:
    """The known words that are this Hebrew or Arabic word with other prefixes and endings.

    A first letter may be a prefix or part of the word, so no stem is stored, and every reading is tried.
    """
    if not "\u05d0" <= word[0] <= "\u06ff":
        return set()
    prefixes, endings = _HEBREW if word[0] < "\u0600" else _ARABIC
    roots = {word.removeprefix(prefix).removesuffix(ending) for prefix, ending in product(prefixes, endings)}
    roots = {root for root in roots if len(root) >= SHORTEST_ROOT} | {word}
    return {form for form in map("".join, product(prefixes, roots, endings)) if form in known}
