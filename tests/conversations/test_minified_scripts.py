"""The chat's scripts are minified as they are served."""

import re

from conversations.chat.widget import SOURCES


def test_no_script_nests_template_literals_which_the_minifier_would_damage():
    scripts = [*SOURCES.glob("*.js"), *SOURCES.glob("*/*.js")]
    assert scripts
    assert [script.name for script in scripts if re.search(r"\$\{[^}]*`", script.read_text(encoding="utf-8"))] == []
