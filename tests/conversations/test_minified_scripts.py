"""The chat's scripts are minified as they are served."""

import re

from conversations.chat.widget import SOURCES

SCRIPTS = [*SOURCES.glob("*.js"), *SOURCES.glob("*/*.js")]


def test_no_script_nests_template_literals_which_the_minifier_would_damage():
    assert SCRIPTS
    assert [script.name for script in SCRIPTS if re.search(r"\$\{[^}]*`", script.read_text(encoding="utf-8"))] == []


def test_no_arrow_function_begins_with_a_pattern_which_the_minifier_would_take_for_a_division():
    assert [script.name for script in SCRIPTS if "=> /" in script.read_text(encoding="utf-8")] == []
