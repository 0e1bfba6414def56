"""The manual's lists keep up with the source: the library's public names, and the words of --stats.

The source is read and not imported, since a compiled class has no docstrings.
"""

import ast
import re
from functools import cache

import pytest

from tests.processes import ROOT

REFERENCE = ROOT / "docs" / "reference"
ENTRY = re.compile(r"^\.\. auto\w+:: ([\w.]+).*\n(?: +:exclude-members: (.*))?", re.M)
# Each entry of the reference, with the members that it leaves out as internal.
ENTRIES = dict(ENTRY.findall((REFERENCE / "api.md").read_text("utf-8")))


@cache
def source_of(module):
    path = ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(path.read_text("utf-8"))


def definition_of(module, name):
    tree = source_of(module)
    defined = [node for node in tree.body if getattr(node, "name", None) == name]
    if defined:
        return defined[-1]  # Any before it are overloads.
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    [origin] = [node.module for node in imports if name in [alias.name for alias in node.names]]
    return definition_of(origin, name)


@pytest.mark.parametrize("module", ["plp", "plp.formulas", "plp.torch"])
def test_every_public_name_is_in_the_reference(module):
    assignments = [node for node in source_of(module).body if isinstance(node, ast.Assign)]
    [names] = [node.value for node in assignments if ast.unparse(node.targets[0]) == "__all__"]
    assert [name for name in ast.literal_eval(names) if f"{module}.{name}" not in ENTRIES] == []


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_and_its_methods_have_docstrings(entry):
    definition = definition_of(*entry.rsplit(".", 1))
    assert ast.get_docstring(definition)
    members = definition.body if isinstance(definition, ast.ClassDef) else []
    methods = {node.name: node for node in members if isinstance(node, ast.FunctionDef)}
    internal = set(re.findall(r"\w+", ENTRIES[entry]))
    assert internal <= methods.keys()
    public = [name for name in methods if name[0] != "_" and name not in internal]
    assert [name for name in public if not ast.get_docstring(methods[name])] == []


def test_every_word_of_the_statistics_is_explained():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("plp/**/*.py"))
    calls = r'watch\.begin\("(.+?)"|\.count\("([a-z ]+)", |\.figures\["(.+?)"|count_parts\("(.+?)"'
    words = {"".join(groups) for groups in re.findall(calls, source)}
    assert {"grounding", "passes", "width", "read once"} <= words
    page = (REFERENCE / "statistics.md").read_text("utf-8")
    assert sorted(word for word in words if f"`{word}`" not in page) == []
