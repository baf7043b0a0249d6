"""Opens a page's accordions and tabs, and puts each answer under a heading."""

import re
from collections import defaultdict

from bs4 import BeautifulSoup, Tag

from agents.knowledge.importing.formats.html_markdown import HEADINGS, QUESTION_MARKS, text_of

_TARGET_ATTRIBUTES = ("aria-controls", "data-bs-target", "data-target")
_CONTROL_ATTRIBUTES = ("role", "aria-expanded", "data-toggle", "data-bs-toggle")
_TABS = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill], [data-bs-toggle=pill]"
_TOGGLES = "summary, [aria-expanded], [data-toggle=collapse], [data-bs-toggle=collapse]"
_PANEL_CLASS = re.compile(r"answer|collapse(?!d)|(?:accordion|collapsible|faq)[-_]*(?:body|content|panel)")
_TOGGLE_CLASS = re.compile(r"accordion|collaps|toggle|trigger|faq|question")
_TAB_CLASS = re.compile(r"tabs?[-_]*(?:body|content|pane)")


def open_panels(page: BeautifulSoup) -> None:
    """Unhide what a visitor can open. Whatever else is hidden may be a draft, and stays so."""
    controls = defaultdict(list)
    for control in page.find_all(True):
        for target in _targets(control):
            controls[target].append(control)
    tabs = {str(tab["id"]): [tab] for tab in page.select("[role=tab][id]")}
    # A panel's control comes before it, so by now it is known whether that can be seen.
    for element in page.select("[hidden]"):
        own = controls.get(str(element.get("id"))) or tabs.get(str(element.get("aria-labelledby")))
        if not all(map(_is_hidden, own)) if own else _is_panel(element):
            del element["hidden"]
    _name_tab_panels(page)
    asking = [button for button in page.find_all("button") if text_of(button).endswith(QUESTION_MARKS)]
    for toggle in (*page.select(_TOGGLES), *asking):
        if _is_question(toggle):
            toggle.name = "h3"
        elif toggle.name == "a" and str(toggle.get("href")).startswith("#"):
            del toggle["href"]


def _is_hidden(element: Tag) -> bool:
    return any(part.has_attr("hidden") for part in (element, *element.parents))


def _targets(control: Tag) -> list[str]:
    """The ids of the elements that this one shows."""
    values = [str(control.get(attribute, "")) for attribute in _TARGET_ATTRIBUTES]
    # A plain link opens nothing: it may be what a table of contents still has of a withdrawn section.
    if str(control.get("href")).startswith("#") and any(map(control.has_attr, _CONTROL_ATTRIBUTES)):
        values.append(str(control["href"]))
    return " ".join(values).replace("#", " ").split()


def _is_panel(element: Tag) -> bool:
    if element["hidden"] == "until-found" or element.get("role") == "tabpanel":
        return True
    if element.get("role") == "region" and element.has_attr("aria-labelledby"):
        return True
    classes = " ".join(element.get_attribute_list("class")).lower()
    if _TAB_CLASS.search(classes):
        return True
    before = element.find_previous_sibling(True)
    if before is not None and before.has_attr("hidden"):
        return False
    if _PANEL_CLASS.search(classes) and not _begins_with_a_question(element):
        return True
    if before is None:
        return False
    # The control may be wrapped, as in a heading, but an earlier question with its answer is no control.
    label = text_of(before)
    controls = [before, *before.find_all(True)]
    buttons = [control for control in controls if _is_button(control) and text_of(control) == label]
    return (
        any(_opens(button, element) for button in buttons)
        or before.name in (*HEADINGS, "dt")
        and label.endswith(QUESTION_MARKS)
    )


def _begins_with_a_question(element: Tag) -> bool:
    """Such an element is a whole entry that was withdrawn, and not the answer to a question that is shown."""
    first = element.find([*HEADINGS, "button", "summary", "dt"])
    label = text_of(first) if first else ""
    return label.endswith(QUESTION_MARKS) and text_of(element).startswith(label)


def _opens(button: Tag, following: Tag) -> bool:
    """Whether a button that names no target is there to open what follows it, unlike one for printing."""
    if following.get("role") == "tab" or following.select_one("[role=tab]") and button.get("role") == "tab":
        return False
    if button.name == "summary" or button.has_attr("aria-expanded") or text_of(button).endswith(QUESTION_MARKS):
        return True
    is_pair = len(following.find_previous_siblings(True, limit=2)) == 1 and not following.find_next_sibling(True)
    return is_pair or bool(_TOGGLE_CLASS.search(str(button.get("class")).lower()))


def _is_button(element: Tag) -> bool:
    if element.name == "button":
        return element.get("type") != "submit"
    return element.name == "summary" or element.get("role") == "button" or element.has_attr("aria-expanded")


def _name_tab_panels(page: BeautifulSoup) -> None:
    """Move each tab's label to its panel, or nothing would tell the text for Europe from that for Canada."""
    by_id = {str(element["id"]): element for element in page.select("[id]")}
    by_label = {str(panel["aria-labelledby"]): panel for panel in page.select("[role=tabpanel][aria-labelledby]")}
    unpaired = []
    for tab in page.select(_TABS):
        panels = [by_id[target] for target in _targets(tab) if target in by_id]
        if panel := panels[0] if panels else by_label.get(str(tab.get("id"))):
            _move_label(page, tab, panel)
        else:
            unpaired.append(tab)
    # Docusaurus ties tabs to panels only by their order.
    unnamed = page.select("[role=tabpanel]:not([data-named])")
    if len(unpaired) == len(unnamed):
        for tab, panel in zip(unpaired, unnamed, strict=True):
            _move_label(page, tab, panel)


def _move_label(page: BeautifulSoup, tab: Tag, panel: Tag) -> None:
    if any(parent is tab for parent in panel.parents):
        return
    if not panel.has_attr("data-named") and text_of(tab) and text_of(panel):
        panel.insert(0, page.new_tag("h2", string=text_of(tab)))
        panel["data-named"] = ""
    tab.extract()


def _is_question(toggle: Tag) -> bool:
    """Whether it should become a heading. Some themes put `aria-expanded` on the answer, or on both together."""
    if toggle.find(HEADINGS) or toggle.find_parent([*HEADINGS, "p", "td"]):
        return False
    is_control = toggle.name in ("summary", "button", "a") or toggle.get("role") == "button"
    return is_control and 0 < len(text_of(toggle)) < 300
