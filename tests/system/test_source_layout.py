"""The rules of the source's layout that hold at every depth, and so also for a folder that no contract lists yet."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp

from tests.support.processes.site import ROOT

PACKAGES = ("chatsite", "agents", "orders", "conversations")
# An app's top holds both what Django loads first and what all its folders use. pyproject.toml orders those modules.
APPS = ("chatsite.tenants", "agents", "orders", "conversations")


def folder_of(module):
    parent = module.rpartition(".")[0]
    is_package = ROOT.joinpath(*module.split(".")).is_dir()
    return module if is_package or parent in APPS else parent


def test_no_folders_import_each_other():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imported_by_folder = defaultdict(set)
    for module in graph.modules:
        imported = {folder_of(each) for each in graph.find_modules_directly_imported_by(module)}
        imported_by_folder[folder_of(module)] |= imported - {folder_of(module)}
    assert "conversations.engine.turns" in imported_by_folder["conversations.engine.runs"]
    TopologicalSorter(imported_by_folder).prepare()  # Raises an error that names the folders of any cycle.


def test_every_folder_says_what_belongs_in_it():
    folders = {path.parent for package in PACKAGES for path in (ROOT / package).rglob("*.py")}
    openings = [folder / "__init__.py" for folder in folders if folder.name != "migrations"]
    assert [path for path in openings if not ast.get_docstring(ast.parse(path.read_text()))] == []
