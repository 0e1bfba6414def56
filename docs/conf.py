"""Sphinx's settings for the manual. contributing.md has the command that builds it."""

import os
import re
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Generic, Text

DOCS = Path(__file__).parent

# A compiled class has lost its docstrings and signatures, so the reference reads the source.
os.environ["PLP_INTERPRETED"] = "1"
sys.path.insert(0, str(DOCS.parent))

project = "plp"
release = import_module("plp.version").__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
exclude_patterns = ["_build"]
smartquotes = False  # They would make a dash of the hyphens in a flag.
myst_heading_anchors = 3

default_role = "literal"
toc_object_entries_show_parents = "hide"
autodoc_default_options = {"members": True}
autodoc_preserve_defaults = True
autodoc_typehints = "none"

html_theme = "furo"
html_title = f"plp {release}"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False


class TranscriptLexer(RegexLexer):
    """Pygments' own lexer for a shell takes plp's lines that start with `%` for commands."""

    tokens: ClassVar = {
        "root": [
            (r"(\$ )((?:.*\\\n)*.*\n)", bygroups(Generic.Prompt, Generic.Strong)),
            (r".*\n", Text),
        ]
    }


def add_navigation(app, page, source):
    """Make the sidebar from the front page: a group for each section, an entry for each row."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        if pages := re.findall(r"^\| \[(.+?)\]\((\S+?)\.md\)", section, re.M):
            entries = "".join(f"{title} <{path}>\n" for title, path in pages)
            caption = section.partition("\n")[0]
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def unlink_folders(app, page, source):
    """A link to a file of the repository becomes a download, but a folder cannot be one."""
    folder = (DOCS / page).parent

    def shown(link):
        return link[1] if (folder / link[2]).is_dir() else link[0]

    source[0] = re.sub(r"\[([^][]+)\]\((\.\./[^)]+)\)", shown, source[0])


def skip_fields(app, what, name, member, skip, options):
    """A class's own docstring describes its fields, so only methods and properties get entries."""
    is_method = callable(member) or isinstance(member, (property, cached_property))
    return None if is_method else True


def link_classes(app, what, name, member, options, lines):
    """Link each capitalised name in backquotes, such as `Answers`, to its entry."""
    lines[:] = [re.sub(r"`([A-Z][a-z][\w.]*)`", r":py:obj:`.\1`", line) for line in lines]


def setup(app):
    app.add_lexer("console", TranscriptLexer)
    app.add_lexer("prolog", import_module("plp.cli.repl.highlight").EntryLexer)
    app.connect("source-read", add_navigation)
    app.connect("source-read", unlink_folders)
    app.connect("autodoc-skip-member", skip_fields)
    app.connect("autodoc-process-docstring", link_classes)
