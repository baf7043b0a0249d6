from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

# With raw HTML, images and links off, a model's text can load nothing and lead nowhere.
_inert = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
_linked = MarkdownIt("js-default").disable(["image"])


def render_markdown(text: str, *, links: bool = False) -> SafeString:
    return SafeString((_linked if links else _inert).render(text))
