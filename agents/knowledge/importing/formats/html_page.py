"""Reads a web page, or says why it has nothing to import."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag

from agents.knowledge.importing.formats.content import Content, Unreadable
from agents.knowledge.importing.formats.html_furniture import mark_hidden_extras, own_part
from agents.knowledge.importing.formats.html_markdown import as_markdown, parse, text_of
from agents.knowledge.importing.formats.html_panels import open_panels
from agents.knowledge.importing.formats.json_ld import stated_answers
from agents.knowledge.importing.formats.links import Links

# A page with more text than this is taken for an article, even if it is about passwords, JavaScript or errors.
NOTICE_CHARACTERS = 400
ERROR_PAGE_CHARACTERS = 1500  # Shops add products to theirs.
PROSE_CHARACTERS = 80  # A shorter paragraph may be a product's name and price.
# Hidden text that is shorter than this is a label or a status message, and not worth a report.
HIDDEN_CHARACTERS = 60

_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(https?://\S+)")
_ERROR_TITLE = re.compile(
    r"\W*+(?:(?:oops|sorry|error|fehler|erreur|errore|fout)\W*)?(?:(?P<code>40[134]|410|50[0234])\W*(?:error\W*)?)?"
    r"(?P<words>(?:page |file )?not found|(?:th\w+ )?page (?:could not be|cannot be|can.t be|was not) found"
    r"|(?:seite )?nicht gefunden|page (?:non trouvée|introuvable)|página no encontrada|pagina non trovata"
    r"|(?:pagina )?niet gevonden|forbidden|access denied|bad gateway|service unavailable|internal server error)?"
    r"\W*(?:404\W*)?",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"404|found|gefunden|trouv|encontrada|trovata|gevonden", re.IGNORECASE)
_POP_UP = re.compile(r"modal|pop-?up|drawer|dropdown", re.IGNORECASE)
_ERROR_PAGE = "body.error404, body.template-404"
_LOCKED_PAGE = "input[value=storefront_password], form[action$='/password'] input[type=password], .post-password-form"
_SCRIPT_MOUNTS = "#app, #root, #__next, #__nuxt, app-root"
_PLACEHOLDER = re.compile(
    r"\W*(?:loading|please wait|just a moment|redirecting|wird geladen|lädt|laden|chargement|cargando|caricamento)"
    r"(?:\W*|,? [\w ,]{0,30}(?:…|\.\.\.)\W*)"
    r"|(?=.*javascript).*(?:enable|requires?\b|disabled|aktivier|activ[ea]|habilit|abilit|attiv|schakel).*",
    re.IGNORECASE,
)


def read_page(markup: str, url: str) -> Content:
    page = parse(markup)
    links = Links(_base(page, markup, url))
    title = text_of(page.title) if page.title else ""
    answers = stated_answers(page)
    has_scripts = page.find("script") is not None
    is_unfilled = any(not text_of(mount) for mount in page.select(_SCRIPT_MOUNTS))
    is_error, is_locked = bool(page.select_one(_ERROR_PAGE)), bool(page.select_one(_LOCKED_PAGE))

    mark_hidden_extras(page)
    open_panels(page)
    root = own_part(page)
    hidden = [text_of(element.extract()) for element in root.select("[hidden]")]
    skipped = _report_hidden(hidden)
    answers = _without_withdrawn(answers, " ".join(hidden), text_of(root))
    titles = [title]
    if heading := next((heading for heading in root.find_all("h1") if text_of(heading)), None):
        title = text_of(heading.extract())
        # Beside a heading, a part of the title such as "500" may as well name a product or a topic.
        titles = [*filter(_NOT_FOUND.search, titles), title]
    is_short = len(text_of(root)) < NOTICE_CHARACTERS
    if is_error or any(map(_names_an_error, titles)) and not _explains(root):
        raise Unreadable(f"It is an error page, titled “{title[:80]}”.")
    if is_locked and is_short or _is_sign_in(root):
        raise Unreadable(
            "It asks for a password. Make the page public, or save it while signed in and import the file."
        )

    is_about_scripts = heading is not None and not is_unfilled and _is_about_scripts(title, root)
    is_shell = has_scripts and is_short and _is_placeholder(root, is_unfilled) and not is_about_scripts
    shown = "" if is_shell else text_of(root)
    parts = [] if is_shell else [as_markdown(root, links)]
    parts += _answers_not_shown(answers, shown, links)
    if not parts:
        raise Unreadable("It has no text. If scripts fill it in, save the page from a browser and import that file.")
    text = "\n\n".join(parts)
    return Content("", f"# {title}\n{text}" if title else text, skipped=skipped + links.skipped())


def _base(page: BeautifulSoup, markup: str, url: str) -> str:
    """The address that links are relative to. A saved page often says where it came from."""
    saved = _SAVED_FROM.search(markup)
    stated = page.select("link[rel~=canonical][href^=http], meta[property='og:url'][content^=http]")
    addresses = [url, saved[1] if saved else "", *(str(tag.get("href") or tag["content"]) for tag in stated)]
    address = next(filter(None, addresses), "")
    if base := page.find("base", href=True):
        with suppress(ValueError):
            address = urljoin(address, str(base["href"]))
    return address if address.startswith(("http://", "https://")) else ""


def _without_withdrawn(answers: dict[str, str], hidden: str, shown: str) -> dict[str, str]:
    """A question that the page hides is often still stated for search engines."""
    hidden, shown = _letters(hidden), _letters(shown)
    letters = {question: _letters(text_of(parse(question))) for question in answers}
    return {name: text for name, text in answers.items() if letters[name] in shown or letters[name] not in hidden}


def _report_hidden(texts: list[str]) -> tuple[str, ...]:
    if max(map(len, texts), default=0) < HIDDEN_CHARACTERS:
        return ()
    return ("Text that the page hides, and that no accordion or tab opens, was left out.",)


def _names_an_error(title: str) -> bool:
    """A title may also name the shop, as in "404 Not Found – Acme"."""
    errors = map(_ERROR_TITLE.fullmatch, re.split(r" [-–—|·:] ", title[:200]))
    return any(error and (error["code"] or error["words"]) for error in errors)


def _explains(root: Tag) -> bool:
    """Whether the page is about an error: it has steps to follow, or more prose than an error page has."""
    has_steps = any(not step.find("a") and text_of(step) for step in root.select("ol:not([class*=crumb]) > li + li"))
    prose = sum(length for part in root.find_all("p") if (length := len(text_of(part))) >= PROSE_CHARACTERS)
    return has_steps or prose >= NOTICE_CHARACTERS or len(text_of(root)) >= ERROR_PAGE_CHARACTERS


def _is_sign_in(root: Tag) -> bool:
    field = root.select_one("input[type=password]")
    if field is None:
        return False
    form = field.find_parent("form")
    whole = len(text_of(root))
    pop_ups = [part for part in field.parents if _POP_UP.search(f"{part.get('id')} {part.get('class')}")]
    if pop_ups and len(text_of(pop_ups[0])) < whole:
        return False
    return whole < NOTICE_CHARACTERS and whole - (len(text_of(form)) if form else 0) < NOTICE_CHARACTERS / 3


def _is_about_scripts(heading: str, root: Tag) -> bool:
    """An article that mentions JavaScript has a sentence for a heading, where an app has only its name or a notice."""
    return len(heading.split()) > 3 and "javascript" in text_of(root).lower() and not _PLACEHOLDER.fullmatch(heading)


def _is_placeholder(root: Tag, is_unfilled: bool) -> bool:
    """Whether all that the page says is that it is loading. Around an empty app, a few links are the site's menu."""
    for string in root.strings:
        text = " ".join(string.split())
        if text and not _PLACEHOLDER.fullmatch(text) and not (is_unfilled and string.find_parent("a")):
            return False
    return True


def _answers_not_shown(answers: dict[str, str], shown: str, links: Links) -> list[str]:
    """The stated answers that the page's text lacks. Where it answers a question itself, it wins."""
    shown = _letters(shown)
    questions = {question: _letters(text_of(parse(question))) for question in answers}
    starts = tuple(filter(None, questions.values()))
    followers = [shown.rpartition(question)[2] for question in starts if question in shown]
    shows_only_questions = all(not text or text.startswith(starts) for text in followers[:-1] or followers)
    sections = []
    for question, markup in answers.items():
        answer = parse(markup)
        is_answered = questions[question] in shown and not shows_only_questions
        if not is_answered and f"{questions[question]}{_letters(text_of(answer))}" not in shown:
            sections.append(f"## {text_of(parse(question))}\n\n{as_markdown(answer, links)}")
    return sections


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
