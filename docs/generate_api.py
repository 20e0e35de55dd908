"""Write docs/api.md from the docstrings: python docs/generate_api.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path
from types import FunctionType

from numpydoc.docscrape import NumpyDocString

import logreg_fast
from logreg_fast import exceptions, functions, plot

DOCS = Path(__file__).parent
# The names that have a section each. Those of `GROUPS` follow, with a section for each module.
MAIN = [
    *("LogisticRegression", "LogisticRegressionCV", "FirthLogisticRegression"),
    *("regularization_path", "RegularizationPath"),
    *("fit_many", "ManyModels", "MultiLabelLogisticRegression", "scan", "ScanResult"),
    *("logit", "LogitResult", "Table"),
    *("Summary", "MarginalEffects", "ProbabilityInterval", "load", "show_config"),
]
GROUPS = {
    "Plots": plot,
    "Gradient descent as functions": functions,
    "Warnings and errors": exceptions,
}


def parse(documented):
    return NumpyDocString(inspect.getdoc(documented))


def members(cls, kind):
    """The public members of this kind that the package defines, the class's own first."""
    found = {}
    for base in cls.__mro__:
        if base.__module__.startswith("logreg_fast"):
            found |= {name: getattr(base, name, None) for name in vars(base) if name not in found}
    return {name: each for name, each in found.items() if name[0] != "_" and isinstance(each, kind)}


def methods(cls):
    return members(cls, FunctionType)


def properties(cls):
    return members(cls, property | cached_property)


def anchor(heading):
    """GitHub's anchor for a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def link(heading):
    return f"[`{heading}`](#{anchor(heading)})"


def link_to_page(match):
    """A docstring's docs/page.md#anchor as a link, whose text is the heading that it leads to."""
    target, page, place = match.groups()
    headings = re.findall(r"^#+ (.*)", (DOCS / page).read_text("utf-8"), re.MULTILINE)
    title = {anchor(each): each for each in headings}[place] if place else headings[0]
    return f"[{title}]({target})"


def prose(doc):
    """The summary and the extended summary."""
    return "\n".join([*doc["Summary"], "", *doc["Extended Summary"]]).strip()


def call(name, documented):
    """The signature without `self` and annotations."""
    arguments = inspect.signature(documented).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in arguments if each.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


class Page:
    """Blocks of Markdown. What an earlier section has described gets a link to that section."""

    def __init__(self):
        self.blocks = []
        self.first_section = {}  # of each method's code, and of each row of a table

    def add_object(self, name, documented, level):
        doc = parse(documented)
        self.blocks.append(f"{'#' * level} {name}")
        is_class = inspect.isclass(documented)
        if is_class and issubclass(documented, Exception):
            bases = " and ".join(f"`{base.__name__}`" for base in documented.__bases__)
            self.blocks.append(f"A subclass of {bases}.")
        elif doc["Parameters"] or not is_class:  # users do not construct results
            self.blocks.append(call(name.rpartition(".")[2], documented))
        self.blocks.append(prose(doc))

        self.add_table(name, "Parameter", doc["Parameters"])
        if is_class:
            whole = {key: [prose(parse(each))] for key, each in properties(documented).items()}
            rows = [row._replace(desc=whole.get(row.name, row.desc)) for row in doc["Attributes"]]
            self.add_table(name, "Attribute", rows)
        for section in "Returns", "Raises", "Warns":
            for row in doc[section]:
                subject = f"`{row.name}`, {row.type}" if row.name else row.type
                self.blocks.append(f"**{section}** {subject}. " + "\n".join(row.desc))
        if "." not in name:
            self.add_examples(doc)
        if is_class:
            self.add_methods(name, documented, level + 1)

    def add_table(self, section, title, rows):
        lines, repeated = [], {}
        for name, kind, description in rows:
            text = " ".join(" ".join(description).split())
            line = f"| `{name}` | {kind} | {text} |"
            first = self.first_section.setdefault(line, section)
            if first == section:
                lines.append(line)
            else:
                repeated.setdefault(first, []).append(f"`{name}`")
        for first, names in repeated.items():
            lines.append(f"| {', '.join(names)} | | As in {link(first)}. |")
        if lines:
            self.blocks.append(
                "\n".join([f"| {title} | Type | Meaning |", "|---|---|---|", *lines])
            )

    def add_examples(self, doc):
        for paragraph in "\n".join(doc["Examples"]).split("\n\n"):
            self.blocks.append(f"```pycon\n{paragraph}\n```" if ">>>" in paragraph else paragraph)

    def add_methods(self, class_name, cls, level):
        new, links = {}, []
        for name, method in methods(cls).items():
            section = f"{class_name}.{name}"
            first = self.first_section.setdefault(method.__code__, section)
            if first == section:
                new[section] = method
            links.append(f"[`{name}`](#{anchor(first)})")
        if links:
            self.blocks += [f"{'#' * level} Methods", ", ".join(links)]
        for section, method in new.items():
            self.add_object(section, method, level + 1)


def render():
    page = Page()
    page.blocks += [
        "<!-- Do not edit: docs/generate_api.py writes this page from the docstrings. -->",
        "# API",
        "`help()` shows the same text as this page, with an example for each method and property.",
        "\n".join(parse(logreg_fast)["Extended Summary"]),
    ]
    for name in MAIN:
        page.add_object(name, getattr(logreg_fast, name), 2)
    for title, module in GROUPS.items():
        page.blocks += [f"## {title}", prose(parse(module))]
        for name in module.__all__:
            page.add_object(name, getattr(module, name), 3)
    header, *blocks = page.blocks
    body = re.sub(r"docs/(([\w-]+\.md)(?:#([\w-]+))?)", link_to_page, "\n\n".join(blocks))
    return f"{header}\n\n{body}\n"


if __name__ == "__main__":
    (DOCS / "api.md").write_text(render(), "utf-8", newline="\n")
