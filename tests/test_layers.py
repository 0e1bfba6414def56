"""Imports point one way, and a class's name has one meaning."""

import ast
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LOOSE = ["version", "freshness", "errors", "files", "arrays", "terms", "watch", "limits"]
PACKAGES = ["syntax", "lineage", "measures", "grounding", "circuit", "compiler", "inference"]
PACKAGES += ["formats", "results", "formulas", "tasks", "model", "torch", "cli"]
LAYERS = [*LOOSE, *PACKAGES]
# The grounder's own packages. Its top-level modules, and `data`, are its front door.
INSIDE_GROUNDING = ["storage", "clauses", "runtime", "builtins", "machine", "planner"]


@cache
def modules():
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            path.read_text("utf-8")
        )
        for path in (ROOT / "plp").rglob("*.py")
    }


@cache
def imports():
    """Each pair of a module and one that it imports, at its top, in a function or for types."""
    pairs = set()
    for module, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                pairs.update((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}"
                    pairs.add((module, whole if whole in modules() else node.module))
    return {(module, other) for module, other in pairs if other in modules()}


def part(module, depth):
    return [*module.split("."), "", ""][depth]


def test_each_package_imports_only_earlier_ones():
    def layer(module):
        return len(LAYERS) if part(module, 1) in ("", "__main__") else LAYERS.index(part(module, 1))

    assert [(module, other) for module, other in imports() if layer(other) > layer(module)] == []


def test_no_import_leads_back_to_its_module():
    order = TopologicalSorter()
    for module, other in imports():
        order.add(module, other)
    assert set(order.static_order()) <= set(modules())


def test_other_packages_enter_grounding_by_its_front_door():
    inside = [pair for pair in imports() if part(pair[1], 1) == "grounding"]
    inside = [pair for pair in inside if part(pair[1], 2) in INSIDE_GROUNDING]
    assert [pair for pair in inside if part(pair[0], 1) != "grounding"] == []


def test_only_arrays_knows_librt():
    users = {
        module
        for module, tree in modules().items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("librt")
    }
    assert users == {"plp.arrays"}


def test_no_two_classes_have_one_name():
    names = Counter(
        node.name.lstrip("_")
        for tree in modules().values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
