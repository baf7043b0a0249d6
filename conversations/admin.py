"""Django looks for admin pages here. They are in `console`."""

from conversations.console import conversation_pages, eval_pages, inbox, widget_settings  # noqa: F401  (importing registers them)
from conversations.console.requests import pages  # noqa: F401
