"""Fuzzes `logreg_fast.load` with atheris, under a cap on memory.

    python .ci/fuzz_load.py SECONDS [FOLDER]

A file must either be refused with a ValueError, or give a model that predicts, learns and saves
with no error but a ValueError. The folder keeps the corpus, and any file that breaks this rule.
It needs atheris and pandas.
"""

import argparse
import io
import json
import random
import resource
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["logreg_fast"]):
    import logreg_fast as lf
    from logreg_fast._saving import files, values  # noqa: F401  (`load` imports them late)

ROOT = Path(__file__).parent.parent
MOST_BYTES = 3 << 30  # of address space
MOST_SECONDS = 10  # for one file
N_ROWS = 48
NUMBERS = [0, 1, -1, 2, 0.0, -1.0, 0.5, 2**31, 2**63, 10**400, 1e308, -1e308, 5e-324]
DTYPES = ["|b1", "|u1", "<i8", "<u8", "<f2", "<f4", ">f8", "<U9", "|S9", "<M8[s]", "<m8[D]", "|O"]
ODDITIES = [
    *(None, True, False, "", "<missing>", "<infrequent>", [], [[]], {}, *NUMBERS, *DTYPES),
    *({"float": name} for name in ("nan", "inf", "-inf")),
    *({"tuple": []}, {"dict": []}, {"bytes": "00"}, {"not_saved": "KFold"}, {"timedelta": 1}),
    *({"date": "2020-01-31"}, {"decimal": "1E+400"}, {"fraction": [1, 3]}, {"uuid": "0" * 32}),
    {"scalar": {"dtype": "<m8[s]", "shape": [], "values": [1]}},
    {"array": {"dtype": "<f8", "shape": [0], "values": []}},
]


def each_kind_of_model() -> Iterator[Any]:
    rng = np.random.default_rng(0)
    X, y, three = rng.normal(size=(N_ROWS, 2)), np.arange(N_ROWS) % 2, np.arange(N_ROWS) % 3
    frame = pd.DataFrame({"x": X[:, 0], "job": list("aaabbbbc") * 6, "owner": X[:, 1] > 0})
    gappy = frame.mask(rng.random(frame.shape) < 0.2)
    yield lf.LogisticRegression(random_state=rng, bounds=(0, None))
    yield lf.LogisticRegression(class_weight={0: 2}).fit(X, y, offset=X[:, 0])
    yield lf.LogisticRegression(fit_intercept=False).fit(X, three)
    yield lf.LogisticRegression(penalty_factor={"job": 2}).fit(frame, np.array(list("abc"))[three])
    yield lf.LogisticRegression().partial_fit(frame, y, classes=[0, 1])
    yield lf.LogisticRegression().fit(rng.normal(size=(N_ROWS, 60)), np.arange(N_ROWS) % 5)
    yield lf.LogisticRegression(missing="indicator", min_frequency=8).fit(gappy, y)
    yield lf.LogisticRegression(missing="indicator").fit(np.where(X > 1, np.nan, X), y)
    yield lf.LogisticRegression(lr=0.1, n_iters=3).fit(X, y)
    yield lf.LogisticRegressionCV(Cs=2, cv=2, l1_ratios=[1]).fit(frame, three)
    yield lf.FirthLogisticRegression().fit(frame, y)
    yield lf.MultiLabelLogisticRegression().fit(X, np.column_stack([y, three == 0]))
    yield lf.MultiLabelLogisticRegression().fit(frame, three)
    yield lf.fit_many(X, y, groups=three, C=np.inf)
    yield lf.fit_many(frame, three, C=[1, 10])


def write_seeds(corpus: Path) -> list[Any]:
    """Returns their documents."""
    corpus.mkdir(parents=True, exist_ok=True)
    for number, model in enumerate(each_kind_of_model()):
        model.save(corpus / f"model_{number}.json")
    for path in ROOT.glob("tests/fixtures/format_1/*.json"):
        if path.stem != "answers":
            shutil.copy(path, corpus)
    return [json.loads(path.read_bytes()) for path in sorted(corpus.glob("*.json"))]


def choose_place(document: dict[str, Any], rng: random.Random) -> tuple[Any, Any]:
    """A container and one of its keys. A walk from the top keeps long arrays from taking over."""
    parent, key = document, rng.choice([*document, "parameters", *["fitted"] * 20, "parameters"])
    document.setdefault(key, {})
    while isinstance(node := parent[key], dict | list) and node:
        if parent is not document and rng.random() < 0.25:
            break
        parent, key = node, rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    return parent, key


def change_array(array: dict[str, Any], rng: random.Random) -> None:
    """In a way that leaves it well formed, so that the checks of the model get to see it."""
    old = np.array(array["values"], array["dtype"]).reshape(array["shape"])
    new = rng.choice(
        [
            lambda: old.astype(rng.choice(DTYPES)),
            lambda: np.full_like(old, rng.choice(NUMBERS)),
            lambda: rng.choice([old[1:], old[..., 1:], old[:0], old[None], old[0], old.T, -old]),
        ]
    )()
    array.update(values.encode_attribute("", np.asarray(new))["array"])


def change(document: dict[str, Any], seeds: list[Any], rng: random.Random) -> None:
    (parent, key), seed = choose_place(document, rng), rng.choice(seeds)
    node = parent[key]
    match rng.randrange(6):
        case 0:
            del parent[key]
        case 1:  # an attribute or a parameter of another model
            section = rng.choice(["fitted", "fitted", "parameters"])
            name = rng.choice(list(seed[section]))
            document[section][name] = deepcopy(seed[section][name])
        case 2:
            source, name = choose_place(seed, rng)
            parent[key] = deepcopy(source[name])
        case 3 | 4 if isinstance(node, dict) and ("array" in node or "dtype" in node):
            change_array(node.get("array", node), rng)
        case 3 if isinstance(parent, list):
            parent.insert(key, deepcopy(node))
        case 3 if key == "estimator":
            parent[key] = seed[key]
        case _:
            parent[key] = deepcopy(rng.choice(rng.choice([ODDITIES, NUMBERS])))


def mutate(data: bytes, most_bytes: int, rng: random.Random, seeds: list[Any]) -> bytes:
    if rng.random() < 0.05:
        return bytes(atheris.Mutate(data, most_bytes))
    document = deepcopy(rng.choice(seeds))
    with suppress(ValueError, RecursionError):
        # Most of a corpus is refused, and only a file that loads can test the model.
        if rng.random() < 0.6 and isinstance(parsed := json.loads(data), dict):
            document = parsed
    for _ in range(rng.choice([1, 1, 2, 3])):
        with suppress(Exception):  # a change may not suit a document that is damaged already
            change(document, seeds, rng)
    return json.dumps(document).encode()[:most_bytes]


def rows_for(model: Any) -> Iterator[Any]:
    """Rows that the model should accept, in the forms that it reads by different code."""
    encoding = getattr(model, "encoding_", None)
    numbers = np.sin(np.arange(N_ROWS * getattr(model, "n_features_in_", 1))).reshape(N_ROWS, -1)
    if encoding is None:
        yield numbers
        return
    frame = pd.DataFrame(numbers, columns=encoding.columns)
    for name, levels in encoding.levels.items():
        frame[name] = [levels[row % len(levels)] for row in range(N_ROWS)]
    yield frame
    yield frame[:2].to_dict("records")
    yield [dict.fromkeys(encoding.columns), frame.iloc[0].to_dict()]
    yield frame.assign(**dict.fromkeys(list(encoding.levels)[:1], "unseen"))


def exercise(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    try:
        model: Any = lf.load(scratch)
    except ValueError:
        return
    are_many = isinstance(model, lf.ManyModels)
    single = model[0] if are_many else model
    extras = {"offset": 0} if single.needs_offset_ else {}
    for X in rows_for(single):
        with suppress(ValueError):
            groups = {"groups": model.keys[:1].repeat(len(X))} if are_many else {}
            model.predict_proba(X, **extras, **groups)
    if isinstance(model, lf.LogisticRegression):
        classes = getattr(model, "classes_", np.arange(2))
        with suppress(ValueError), redirect_stderr(io.StringIO()):  # `verbose` may be set
            model.partial_fit(X, np.resize(classes, len(X)), classes, **extras)
    try:
        model.save(scratch)
    except ValueError:
        return
    lf.load(scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fuzz logreg_fast.load.")
    parser.add_argument("seconds", type=int)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "build" / "fuzz_load")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = write_seeds(corpus := given.folder / "corpus")
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    options = [
        f"-max_total_time={given.seconds}",
        f"-timeout={MOST_SECONDS}",
        f"-artifact_prefix={given.folder}/",
        *("-max_len=200000", "-mutate_depth=2", "-verbosity=0", "-print_final_stats=1"),
    ]
    atheris.Setup(
        [sys.argv[0], *options, str(corpus)],
        lambda data: exercise(data, given.folder / "model.json"),
        custom_mutator=lambda data, size, seed: mutate(data, size, random.Random(seed), seeds),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
