from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

# With raw HTML, images and links off, a model's text can load nothing and lead nowhere.
_markdown = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])


def render_markdown(text: str) -> SafeString:
    return SafeString(_markdown.render(text))
