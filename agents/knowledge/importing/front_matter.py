"""The settings that site generators put at the top of a page: its title, and whether it is meant to be public."""

import json
import re
import tomllib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import yaml

_FENCED = re.compile(
    r"(?P<fence>---|\+\+\+|;;;)[-+;]*+[ \t]*+\w*+[ \t]*+\n(?P<settings>.*?)^(?:(?P=fence)[-+;]*+|\.\.\.)[ \t]*+$",
    re.DOTALL | re.MULTILINE,
)
_BRACED = re.compile(r"\{[ \t]*+\n.*?^\}", re.DOTALL | re.MULTILINE)
_SETTING = re.compile(r"""^[ \t{]*+["']?([A-Za-z][\w-]*+)["']?[ \t]*+[:=][ \t]*+(.*)""", re.MULTILINE)
_BARE = re.compile(r"(?P<fence>(?:---|\+\+\+)[ \t]*+\n)?(?:[A-Za-z][\w-]*+[ \t]*+[:=].*+\n(?:[ \t]++\S.*+\n)*+)++")
_PROSE = re.compile(r"^[^\W\d_][^:=\n]*+$", re.MULTILINE)

_NO = {"false", "no", "n", "off", "0"}
_EMPTY = {"", "null", "none", "~"}
_HIDING_FLAGS = {"draft", "unpublished", "private", "hidden", "unlisted", "internal", "archived", "headless", "wip"}
_SHOWING_FLAGS = {"published", "publish", "public", "visible", "live", "enabled", "active"}
_STATES = {"status", "poststatus", "publishstatus", "publicationstatus", "state", "visibility"}
_PUBLIC_STATES = {
    *("published", "publish", "public", "live", "active", "visible", "everyone", "all", "true", "final"),
    *("approved", "released", "complete", "done", "stable", "current", "new", "updated", "beta", "deprecated"),
}
_START_DATES = {"date", "publishdate", "pubdate", "publishedat", "published"}
_END_DATES = {"expirydate", "unpublishdate", "expires"}
_PAGE_SETTINGS = {"title", "layout", "slug", "draft", "published", "private", "hidden", "unlisted", "visibility"}
_NESTED = {"params", "extra", "meta", "metadata"}


class FrontMatter(NamedTuple):
    title: str
    is_draft: bool
    rest: str


def split_front_matter(text: str) -> FrontMatter:
    """Separate front matter in YAML, TOML or JSON from the text. Lines must end in a line feed."""
    settings, rest = _split(text.lstrip() + "\n")
    if settings is None:
        return FrontMatter("", False, text)
    return FrontMatter(dict(reversed(_flattened(settings))).get("title", ""), marks_a_draft(settings), rest)


def _split(text: str) -> tuple[dict[Any, Any] | None, str]:
    if fenced := _FENCED.match(text):
        settings = _parse(fenced["settings"])
        is_text = fenced["fence"] == "---" and _is_text_between_rules(fenced["settings"], settings)
        return None if is_text else settings, text[fenced.end() :]
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            settings, end = json.JSONDecoder().raw_decode(text)
            return settings, text[end:]
        if braced := _BRACED.match(text):
            return _line_by_line(braced[0]) or None, text[braced.end() :]
    if bare := _BARE.match(text):
        # As Pelican writes it. An article may also just begin with "Note: …", so only a draft's is taken out.
        settings = _line_by_line(bare[0])
        signs = (_has_page_setting(settings), marks_a_draft(settings))
        if any(signs) if bare["fence"] else all(signs):
            return settings, text[bare.end() :]
    return None, text


def _is_text_between_rules(block: str, settings: dict[Any, Any]) -> bool:
    """Whether a block between `---` lines is prose between horizontal rules, and not front matter."""
    if _has_page_setting(settings) or not block.strip():
        return False
    if _PROSE.search(block):
        return True
    if marks_a_draft(settings):
        return False
    is_only_remarks = all(line.strip()[:1] in ("", "#") for line in block.splitlines())
    return block.startswith("\n") or not (settings or is_only_remarks)


def _has_page_setting(settings: dict[Any, Any]) -> bool:
    values = dict(_flattened(settings))
    return bool(values.keys() & _PAGE_SETTINGS) or "draft" in values.get("status", "").lower()


def marks_a_draft(settings: dict[Any, Any]) -> bool:
    return any(_hides(name, value) for name, value in _flattened(settings))


def _parse(block: str) -> dict[Any, Any]:
    with suppress(ValueError, RecursionError):
        return tomllib.loads(block)
    with suppress(yaml.YAMLError, RecursionError):
        # The base loader builds only text, lists and mappings. It reads JSON too.
        if isinstance(settings := yaml.load(block, yaml.BaseLoader), dict):  # noqa: S506
            return settings
    return _line_by_line(block)  # A slip elsewhere in the block must not publish a draft.


def _line_by_line(block: str) -> dict[str, str]:
    return {name: value.partition(" #")[0].strip(" \t,}").strip("\"'") for name, value in _SETTING.findall(block)}


def _flattened(settings: dict[Any, Any]) -> list[tuple[str, str]]:
    """The settings as (name, value) pairs, top-level ones first.

    `isDraft`, `is_draft` and `Draft` all become `draft`.
    """
    nested = [group for name, group in settings.items() if name in _NESTED and isinstance(group, dict)]
    values = []
    for group in (settings, *nested):
        for name, given in group.items():
            plain_name = re.sub("[^a-z]", "", name.lower()).removeprefix("is")
            for value in given if isinstance(given, list) else [given]:
                if not isinstance(value, dict | list):
                    values.append((plain_name, str(value).strip()))
    return values


def _hides(name: str, value: str) -> bool:
    """Whether this setting keeps the page unpublished. An unknown status counts as not public."""
    word = value.lower()
    if word in _EMPTY:
        return False
    if name in _HIDING_FLAGS:
        return word not in _NO
    if name in _SHOWING_FLAGS and word in _NO | {"draft"}:
        return True
    if name in _STATES:
        return word not in _PUBLIC_STATES
    if name in _START_DATES | _END_DATES and (day := re.match(r"\d{4}-\d\d-\d\d", value)):
        now = datetime.now(UTC)
        if name in _END_DATES:
            return day[0] <= f"{now:%Y-%m-%d}"
        return day[0] > f"{now + timedelta(hours=14):%Y-%m-%d}"  # It is not yet that day in any time zone.
    return False
