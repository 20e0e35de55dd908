"""Sphinx's settings for the manual: sphinx-build -W -E docs build/site"""

import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref

import logreg_fast

project = "logreg_fast"
release = logreg_fast.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]

myst_heading_anchors = 4  # the anchors that GitHub makes, so that a link works in both places
highlight_language = "none"  # a block that names no language is a formula or output
smartquotes = False  # a docstring's "auto" is a Python string

default_role = "py:obj"  # `name` in a docstring is a link if the name is in the reference
add_function_parentheses = False
add_module_names = False
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False

# autosummary writes a page here for each name in api.md, but never removes an outdated page.
shutil.rmtree(Path(__file__).parent / "reference", ignore_errors=True)


def convert_docstring(app, what, name, documented, options, lines):
    """Add the markup that would clutter `help()`, to links and to indented formulas."""
    text = re.sub(r"docs/([\w-]+\.md(?:#[\w-]+)?)", r":manual:`\1`", "\n".join(lines))
    lines[:] = re.sub(r"^(\S.*\n\n)(?= )", r"\1::\n\n", text, flags=re.MULTILINE).split("\n")


def manual_role(name, rawtext, text, lineno, inliner):
    """The node that MyST makes of `[](page.md#heading)`, which it then checks and gives a title."""
    page, _, anchor = text.partition("#")
    link = pending_xref(
        rawtext,
        nodes.inline(),
        refdomain="doc",
        reftype="myst",
        reftarget=page.removesuffix(".md"),
        reftargetid=anchor or None,
        refexplicit=False,
    )
    link.source, link.line = inliner.reporter.get_source_and_line(lineno)
    return [link], []


def hide_constructor_of_result(app, what, name, documented, options, signature, returns):
    """Users construct only the estimators."""
    return ("", None) if what == "class" and not hasattr(documented, "fit") else None


def skip_tuple_field(app, what, name, member, skip, options):
    """The class describes the fields of a named tuple, whose own docstrings say nothing."""
    return True if (member.__doc__ or "").startswith("Alias for field number") else None


def setup(app):
    app.add_role("manual", manual_role)
    app.connect("autodoc-process-docstring", convert_docstring, priority=400)  # before numpydoc
    app.connect("autodoc-process-signature", hide_constructor_of_result, priority=400)
    app.connect("autodoc-skip-member", skip_tuple_field)
