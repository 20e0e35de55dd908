"""`help()` is the reference: docstrings are whole and true, and docs/api.md lists every name."""

import ast
import doctest
import inspect
import pydoc
import re
import typing
from functools import cached_property
from types import FunctionType

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString
from support import ROOT, draw, run_python

import logreg_fast
from logreg_fast import (
    FirthLogisticRegression,
    LogisticRegression,
    LogisticRegressionCV,
    exceptions,
    functions,
    plot,
    regularization_path,
)

EXPORTED = {
    name: getattr(module, name)
    for module in (logreg_fast, plot)
    for name in module.__all__
    if name != "__version__"
}
CLASSES = {name: each for name, each in EXPORTED.items() if inspect.isclass(each)}


def parse(documented):
    return NumpyDocString(inspect.getdoc(documented))


def public_members(cls, kind):
    """The members of this kind that the package defines in the class or its bases."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("logreg_fast")]
    found = {name: getattr(cls, name, None) for base in bases for name in vars(base)}
    return {name: each for name, each in found.items() if name[0] != "_" and isinstance(each, kind)}


def methods(cls):
    return public_members(cls, FunctionType)


def properties(cls):
    return public_members(cls, property | cached_property)


def members(find):
    """Each member once, under the name of the first class that has it."""
    names = {}
    for owner, cls in CLASSES.items():
        for name, member in find(cls).items():
            names.setdefault(member, f"{owner}.{name}")
    return {name: member for member, name in names.items()}


METHODS, PROPERTIES = members(methods), members(properties)
FUNCTIONS = {name: each for name, each in EXPORTED.items() if name not in CLASSES} | METHODS
CALLED = FUNCTIONS | {name: cls for name, cls in CLASSES.items() if hasattr(cls, "fit")}
EVERYTHING = {"logreg_fast": logreg_fast} | EXPORTED | METHODS | PROPERTIES


@pytest.fixture(scope="module", params=[2, 3], ids="{}-classes".format)
def instances(request):
    """An object of each public class, with all its attributes, and the sizes of their axes."""
    n_classes = request.param
    numbers, y = draw(90, 3, n_classes=n_classes)
    X = pd.DataFrame(numbers, columns=["a", "b", "c"]).assign(d=np.tile(["p", "q", "r"], 30))
    free = LogisticRegression(C=np.inf).fit(X, y)
    summary = free.summary(X, y)
    sizes = {"n_samples": 90, "n_features": 4, "n_columns": 5, "n_terms": 6, "n_effects": 5}
    sizes |= {"n_classes": n_classes, "n_outputs": 1 if n_classes == 2 else n_classes}
    sizes |= {"n_iters": 7, "n_Cs": 8, "n_folds": 9, "n_l1_ratios": 1, "coef": summary.coef}
    sizes |= {"n_models": 3, "n_tests": 3}
    objects = [
        logreg_fast.fit_many(X, y, C=[np.inf] * 3),
        logreg_fast.scan(numbers, y > 0),
        LogisticRegression(lr=0.01, n_iters=7).fit(X, y),
        LogisticRegressionCV(Cs=8, cv=9, penalty_factor={"d": 0}).fit(X, y),
        regularization_path(X, y, Cs=8, penalty_factor={"d": 0}),
        summary.predict_interval(X),
    ]
    if n_classes == 2:  # with more, the tables' arrays gain an axis
        objects += [FirthLogisticRegression().fit(X, y), summary, summary.marginal_effects(X)]
    return objects, sizes


@pytest.mark.parametrize("name", EVERYTHING)
def test_example_runs(name, tmp_path, monkeypatch):
    """Each starts with no variables, so that it can be pasted as it is."""
    monkeypatch.chdir(tmp_path)
    text = "\n".join(parse(EVERYTHING[name])["Examples"])
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example)
    pyplot.close("all")
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("name", CALLED)
def test_arguments_and_defaults_are_those_of_the_signature(name):
    stars = {inspect.Parameter.VAR_KEYWORD: "**"}
    expected = [
        (stars.get(each.kind, "") + each.name, each.default)
        for each in inspect.signature(CALLED[name]).parameters.values()
        if each.name != "self"
    ]
    documented = []
    for entry in parse(CALLED[name])["Parameters"]:
        kind, _, default = entry.type.partition(", default=")
        assert kind, entry.name
        documented.append(
            (entry.name, ast.literal_eval(default) if default else inspect.Parameter.empty)
        )
    assert repr(documented) == repr(expected)  # which tells 0 from False


@pytest.mark.parametrize("name", EVERYTHING)
def test_every_entry_is_described(name):
    doc = parse(EVERYTHING[name])
    assert doc["Summary"]
    for entry in doc["Parameters"] + doc["Attributes"]:
        assert "".join(entry.desc).endswith("."), entry.name
    if name in FUNCTIONS:
        returns_nothing = typing.get_type_hints(FUNCTIONS[name])["return"] is type(None)
        assert bool(doc["Returns"]) != returns_nothing


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_and_its_properties_agree_on_types(name):
    owners = [cls for cls in CLASSES[name].__mro__[::-1] if cls in CLASSES.values()]
    listed = {entry.name: entry.type for cls in owners for entry in parse(cls)["Attributes"]}
    returned = {
        key: parse(each)["Returns"][0].type for key, each in properties(CLASSES[name]).items()
    }
    assert returned.items() <= listed.items()


def test_attributes_have_their_documented_shapes(instances):
    objects, sizes = instances
    for instance in objects:
        for entry in parse(type(instance))["Attributes"]:
            shapes = [eval(shape, dict(sizes)) for shape in re.findall(r"\([^()]*\)", entry.type)]
            value = getattr(instance, entry.name)
            if isinstance(value, np.ndarray):
                assert value.shape in shapes, (type(instance), entry.name)
            else:
                assert not entry.type.startswith("ndarray"), (type(instance), entry.name)


def test_objects_list_what_is_documented_and_nothing_else(instances):
    for instance in instances[0]:
        cls, doc = type(instance), parse(type(instance))
        documented = {entry.name for entry in doc["Parameters"] + doc["Attributes"]}
        documented |= methods(cls).keys()
        documented |= {"count", "index"} if isinstance(instance, tuple) else set()
        assert {name for name in dir(instance) if not name.startswith("__")} == documented


def test_modules_list_only_public_names():
    assert dir(logreg_fast) == sorted([*logreg_fast.__all__, "plot"])
    for module in exceptions, functions, plot:
        assert dir(module) == sorted(module.__all__)


@pytest.mark.parametrize("name", EXPORTED | METHODS | PROPERTIES)
def test_annotations_resolve_to_real_types(name):
    member = EVERYTHING[name]
    if name in PROPERTIES:
        member = member.fget if isinstance(member, property) else member.func
    elif name in CLASSES and name in CALLED:
        member = member.__init__
    hints = typing.get_type_hints(member)
    if inspect.isfunction(member):
        assert hints.keys() >= inspect.signature(member).parameters.keys() - {"self"}
    for argument, hint in hints.items():
        assert not any(kind is typing.Any or isinstance(kind, str) for kind in kinds(hint)), (
            argument
        )


def kinds(hint):
    """The members of a union, with aliases expanded."""
    if isinstance(hint, typing.TypeAliasType):
        return kinds(hint.__value__)
    if isinstance(hint, typing.Union):
        return [kind for member in hint.__args__ for kind in kinds(member)]
    return [hint]


def test_help_shows_aliases_and_inherited_descriptions():
    text = pydoc.render_doc(regularization_path, renderer=pydoc.plaintext)
    assert re.search(r"X: '?ArrayLike", text)
    assert "Any" not in text
    assert "Whether to fit an intercept, which is never penalised." in text


def test_help_needs_no_optional_package():
    script = (
        "import sys; sys.modules.update(matplotlib=None, pandas=None, sklearn=None)\n"
        "import pydoc, logreg_fast; print(pydoc.render_doc(logreg_fast))"
    )
    assert "Firth" in run_python("-c", script).stdout


def test_import_without_docstrings():
    script = "import logreg_fast; print(logreg_fast.LogisticRegressionCV.__doc__)"
    assert run_python("-OO", "-c", script).stdout.strip() == "None"


def test_reference_lists_every_public_name_once():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert sorted(re.findall(r"^   (\w+)$", page, re.MULTILINE)) == sorted(EXPORTED)
