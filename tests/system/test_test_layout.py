"""Tests share helpers only through `tests/support`."""

import re

from tests.support.processes.site import ROOT

IMPORT_OF_A_TEST = re.compile(r"^\s*(?:from|import) (?:tests|\.).*\b(?:test_\w+|conftest)\b", re.MULTILINE)


def test_nothing_imports_a_test_module_or_a_conftest():
    sources = {path: path.read_text() for path in (ROOT / "tests").rglob("*.py")}
    assert [path for path, source in sources.items() if IMPORT_OF_A_TEST.search(source)] == []
