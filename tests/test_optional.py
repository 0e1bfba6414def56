"""What users are told to install."""

import re
import sys
import tomllib

import pytest

import plp
from plp.errors import REQUIREMENTS, import_optional
from tests.processes import ROOT


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(plp.PlpError, match="a chart needs the library matplotlib") as caught:
        plp.parse("0.5::a.").query("a").draw().svg()
    assert caught.value.hint == "pip install matplotlib"


def test_a_hint_has_the_versions_that_work(monkeypatch):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for name, requirement in REQUIREMENTS.items():
        assert [requirement] in extras["optional-dependencies"].values()
        monkeypatch.setitem(sys.modules, name, None)
        with pytest.raises(plp.PlpError) as caught:
            import_optional(name, "a diagram")
        assert caught.value.hint == f"pip install '{requirement}'"


def test_nothing_says_to_install_plp_from_an_index():
    """On the public index, that name belongs to another project."""
    patterns = ["README.md", "docs/**/*.md", "docs/*.ipynb", "plp/**/*.py", "programs/**/*.py"]
    advice = re.compile(r"""\bplp\[|\bpipx? install (-\S+ )*['"]?plp\b""")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert [path.name for path in paths if advice.search(path.read_text("utf-8"))] == []
