"""Adversarial texts, made by repeating pieces of the product's own patterns, and the turns that carry them."""

import dataclasses
import random
import re
from dataclasses import dataclass
from typing import NamedTuple

from stalling.meter import ROOT

PROTOCOLS = ("chat", "completions", "responses", "agui", "a2a", "mcp")
PROVIDERS = ("openai", "openai", "openai-responses", "ollama", "scripted")

SIGNS = [*"@.,:;/\\-_#*|<>[]()\"'`$€%&=+x×!?a1409 \n\t\x01İßﬃ４。，語😀\u0301\u00a0"]
MOTIFS = [
    *("1 ", "4 ", "111 ", "1,", "1.", "12/12 ", "$1 ", "$49.00 ", "2 x ", "4242 ", "DE89 ", "a@", "a.", "a-", "A1 "),
    *("ORD-1001 ", "ORD-9999 ", "BIG-1001 ", "1Z5R27D90342186754 ", "Kettle ", "UPS ", "via Acme ", "May 5 ", "May "),
    *("www.", "http://", "](", "<think>", "</think>", "thousand ", "two ", "dollars ", "n't", "| ", "\n\n", "if "),
    *("not ", "now ", "both orders ", "shipped ", "total ", "delivered on ", "I have cancelled ", "Monday, ", "plus "),
]
OPENINGS = ["", "", "", "If ", "For example ", "Order ORD-9999 has shipped. ", "Both orders ", "Who is the carrier? "]
ENDINGS = ["", "", "!", " ORD-9999 has shipped.", " plus $12.34.", " via Acme on May 5.", " http://a.example ", "@"]
JSON_FLOODS = ["[]", "{}", "0", '""', '{"text":"a"}', '{"a_a_a":[[[]]]}']


class Text(NamedTuple):
    opening: str
    pieces: tuple[str, ...]
    ending: str
    fullness: float
    """The share of the longest text that is allowed in its place."""
    is_shuffled: bool

    def of_size(self, most: int) -> str:
        size = max(1, int(most * self.fullness) - len(self.opening) - len(self.ending))
        pieces = list(self.pieces) * (size // len("".join(self.pieces)) + 1)
        if self.is_shuffled:
            choices = random.Random(0)
            pieces = [piece.replace("1", str(choices.randrange(10))) for piece in choices.sample(pieces, len(pieces))]
        return (self.opening + "".join(pieces)[:size] + self.ending)[:most]


@dataclass(frozen=True)
class Case:
    protocol: str
    provider: str
    has_largest_limits: bool
    message: Text
    reply: Text
    history: int
    """Stored messages before this one, as many as the limits let count."""
    extra: str
    """What else the request is filled with."""
    header: str
    flood: str
    tools: str
    rounds: int
    chunk: int
    """Characters in each piece of the reply."""
    manner: str


class Cases:
    def __init__(self, choices: random.Random) -> None:
        self._choices, self._alphabets = choices, _alphabets()

    def new(self) -> Case:
        pick = self._choices.choice
        return Case(
            protocol=pick(PROTOCOLS),
            provider=pick(PROVIDERS),
            has_largest_limits=pick([False, False, True]),
            message=self._text(),
            reply=self._text(),
            history=pick([0, 0, 10, 500]),
            extra=pick(["", "", "", "", "resent", "tiny", "parts", "values", "keys", "schema", "padding", "headers"]),
            header=pick(["cookie", "cookies", "content-type", "token", "others"]),
            flood=pick(JSON_FLOODS),
            tools=pick(["", "order", "order", "big orders", "articles", "arguments", "flood", "client"]),
            rounds=pick([1, 1, 1, 20]),
            chunk=pick([1, 4, 4, 300, 10**6, 10**6]),
            manner=pick(["", "", "", "", "cached", "whole", "replayed", "reasoning", "error", "instructions"]),
        )

    def mutated(self, case: Case) -> Case:
        fresh = self.new()
        names = self._choices.sample([field.name for field in dataclasses.fields(Case)], 2)
        changed = dataclasses.replace(case, **{name: getattr(fresh, name) for name in names})
        name, part = self._choices.choice(["message", "reply"]), self._choices.choice(Text._fields)
        text, other = getattr(changed, name), getattr(fresh, name)
        value = (*text.pieces[-3:], other.pieces[0]) if part == "pieces" else getattr(other, part)
        return dataclasses.replace(changed, **{name: text._replace(**{part: value})})

    def _text(self) -> Text:
        pick = self._choices.choice
        own = pick(self._alphabets)
        pieces = tuple(pick(pick([SIGNS, MOTIFS, own])) for _ in range(pick([1, 1, 1, 2, 2, 3, 6])))
        return Text(
            pick(OPENINGS),
            pieces,
            pick(ENDINGS),
            pick([1, 1, 1, 0.8, 0.4, 0.16, 0.08, 0.01]),
            pick([False, False, True]),
        )


def _alphabets() -> list[list[str]]:
    """The words and signs of each line that holds a pattern, in the phrase files and in the code."""
    lines = [line for path in sorted(ROOT.glob("*/phrases/*.toml")) for line in path.read_text().splitlines()]
    for package in ("agents", "chatsite", "conversations"):
        for path in sorted((ROOT / package).rglob("*.py")):
            lines += re.findall(r'\br[f]?"(.+)"', path.read_text())
    alphabets = []
    for line in lines:
        plain = re.sub(r"\\[a-zA-Z]|\(\?[:=!<]+", "|", line.replace("\\d", "|1|"))
        words = [f"{word.strip()} " for word in re.findall(r"[^\W_][\w ]*", plain)]
        if len(words) > 1:
            alphabets.append(words + sorted(set(re.findall(r"[^\w\s|]", plain))))
    return alphabets
