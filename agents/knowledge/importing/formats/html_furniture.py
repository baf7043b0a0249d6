"""Finds a page's own text, by taking away what is known to surround it. What is in doubt is kept."""

import re

from bs4 import BeautifulSoup, Tag

from agents.knowledge.importing.formats.html_markdown import HEADINGS, QUESTION_MARKS, text_of

_NEVER_TEXT = ["title", "script", "style", "noscript", "template", "svg", "iframe", "select", "textarea", "nav"]
_FURNITURE = """
    [role=navigation], [role=search], [role=contentinfo], button[type=submit], .breadcrumb, .breadcrumbs, .skip-link,
    .skip-to-content-link, .hash-link, .headerlink, .material-icons, .material-symbols-outlined, .site-header,
    .site-footer, .announcement-bar, cart-drawer, .cart-drawer, .cookie-banner, .cookie-notice, .cookie-consent,
    .newsletter-form, .related-articles, .related-posts, .related-products, .recent-articles, .comments-area,
    .widget-area, .article-votes, .article-relatives, .article-comments, .article-sidebar, .article-subscribe,
    .article-author, .article-meta, .article-share, .article-more-questions,
    .article-return-to-top, .articleRatings, .theme-doc-toc-mobile, .table-of-contents, .articleFoot,
    #comments:has(form, .comment), #comment-wrap, #respond:has(form), .comment-list, .commentlist,
    .wp-block-comments, #disqus_thread,
    #onetrust-consent-sdk, #CybotCookiebotDialog, #cookie-law-info-bar, .cli-modal, .cky-consent-container, .cky-modal,
    #cmplz-cookiebanner-container, #shopify-pc__banner, #BorlabsCookieBox,
    #moove_gdpr_cookie_info_bar, #moove_gdpr_cookie_modal, .cc-window
"""
# Inside `main`, these may be the page's own: a size guide in a dialog, for example.
_FURNITURE_OUTSIDE_MAIN = """
    dialog, [role=dialog], [role=banner], .navbar, #header, #footer, #sidebar, .sidebar, #shopify-section-header,
    #shopify-section-footer, .shopify-section-group-header-group, .shopify-section-group-footer-group,
    body > div#cookie-notice, body > div#cookie-banner, body > div#cookie-consent
"""
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def mark_hidden_extras(page: BeautifulSoup) -> None:
    """Mark as `hidden` what a style hides in a form, an aside or a footer, or outside the page's article.

    Those are messages and pop-ups. In the text itself, such a style is how older accordions close.
    """
    heading = page.find("h1")
    article = heading.find_parent("article") if heading else None
    for element in page.find_all(style=_NOT_DISPLAYED):
        if element.find(["h1", "main"]):
            continue
        extras = [part for part in (element, *element.parents) if part.name in ("form", "aside", "footer")]
        is_outside = article is not None and not element.find_parent("article")
        if is_outside or any(not extra.find("h1") for extra in extras):
            element["hidden"] = ""


def own_part(page: BeautifulSoup) -> Tag:
    """Remove the furniture, and return the element that holds the rest. Hidden elements are left to the caller."""
    site_headers = [header for header in page.find_all("header") if _is_site_header(header)]
    _remove(page.find_all(_NEVER_TEXT))
    mains = [main for main in page.select("main:not([hidden]), [role=main]:not([hidden])") if text_of(main)]
    outermost = [main for main in mains if not any(_holds(other, main) for other in mains)]
    if len(outermost) == 1:
        root = outermost[0]
    else:
        root = page
        _remove_surroundings(page, site_headers)
    _remove_lesser(root, root.select(_FURNITURE))
    _remove_lesser(root, [part for part in root.select("aside, footer, .related") if _is_mostly_links(part)])
    _remove_teasers(root)
    fields = {field.get("id") for field in root.select("form input[id]:not([type=checkbox], [type=radio])")}
    _remove([label for label in root.select("label[for]") if label["for"] in fields])
    return root


def _remove_surroundings(page: BeautifulSoup, site_headers: list[Tag]) -> None:
    """On a page with no `main`, tell the site's parts from the page's by where they stand."""
    _remove(site_headers)
    _remove([footer for footer in page.find_all("footer") if not footer.find_parent(["article", "blockquote"])])
    _remove_lesser(page, page.select(_FURNITURE_OUTSIDE_MAIN))
    heading = page.select_one("h1:not([hidden], [hidden] *)")
    article = heading.find_parent("article") if heading else None
    own = article or (heading.parent if heading else page)
    asides = [aside for aside in page.find_all("aside") if not aside.find_parent(["article", "section"])]
    _remove([aside for aside in asides if own and not _holds(own, aside)])
    if article:
        for element in (article, *article.parents):
            _remove(element.find_previous_siblings(True))


def _is_site_header(header: Tag) -> bool:
    if header.find_parent(["article", "section", "main", "details"]):
        return False
    if header.select_one("nav, h1 a, a h1") or _is_mostly_links(header):
        return True
    is_outermost = header.parent is not None and header.parent.name == "body"
    return is_outermost and (not header.find("h1") or any(not _holds(header, h1) for h1 in header.find_all_next("h1")))


def _remove_teasers(root: Tag) -> None:
    """They stay if they are all that the page says, or are the entries of an FAQ that links each question."""
    teasers = [article for article in root.find_all("article") if _is_teaser(article)]
    length = sum(len(text_of(teaser)) for teaser in teasers)
    rest = len(text_of(root)) - length - len(teasers) - sum(len(text_of(title)) for title in root.find_all("h1"))
    questions = [teaser for teaser in teasers if text_of(teaser.find_all(HEADINGS)[0]).endswith(QUESTION_MARKS)]
    is_faq = length > rest and 2 * len(questions) > len(teasers)
    if rest > 0 and not is_faq:
        _remove(teasers)


def _is_teaser(article: Tag) -> bool:
    """A teaser is short, and its heading leads to another page."""
    heading = article.find(HEADINGS)
    if heading is None or article.find("h1") or len(text_of(article)) > 500:
        return False
    link = heading.find("a", href=True) or heading.find_parent("a", href=True)
    return link is not None and "#" not in link["href"] and not str(link["href"]).startswith("javascript:")


def _is_mostly_links(element: Tag) -> bool:
    """A link to write to or to call is not counted, since it is an answer in itself."""
    links = element.select("a[href]:not([href^='mailto:'], [href^='tel:'])")
    return sum(len(text_of(link)) for link in links) > 0.6 * len(text_of(element))


def _holds(outer: Tag, inner: Tag) -> bool:
    return any(parent is outer for parent in inner.parents)


def _remove_lesser(root: Tag, elements: list[Tag]) -> None:
    """Themes also put such names on what wraps the whole page, which must stay."""
    whole = len(text_of(root))
    _remove([part for part in elements if not (part.find("h1") and 2 * len(text_of(part)) > whole)])


def _remove(elements: list[Tag]) -> None:
    for element in elements:
        element.extract()
