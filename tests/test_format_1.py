"""Files that an earlier version wrote in format 1 still give the answers that they gave then."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from fixtures.format_1.cases import FOLDER, FRAMES, MODELS, PLAIN, answers
from numpy.testing import assert_allclose
from sklearn.base import clone

from logreg_fast import load

ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.fixture(params=["json", "pickle"])
def opened(request):
    return unpickled if request.param == "pickle" else lambda name: load(FOLDER / f"{name}.json")


def assert_answers_as_before(saved, name):
    found = answers(saved, name)
    for key, expected in ANSWERS[name].items():
        assert_allclose(found[key], expected, 1e-12, 1e-14, err_msg=key)


@pytest.mark.parametrize("name", MODELS)
def test_models_predict_as_they_did_even_when_saved_again(name, opened, tmp_path):
    model = opened(name)
    assert_answers_as_before(model, name)
    model.save(tmp_path / "model.json")
    for again in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert_answers_as_before(again, name)


@pytest.mark.parametrize("name", ["path", "summary", "firth_summary"])
def test_paths_and_summaries_answer_as_they_did(name):
    assert_answers_as_before(unpickled(name), name)
    assert "job[retired]" in repr(unpickled(name))


@pytest.mark.parametrize("name", ["none", "search", "firth", "exempt"])
def test_models_can_be_cloned_and_fitted_again(name, opened):
    model = opened(name)
    assert not hasattr(model, "multi_class")
    for each in clone(model), model:
        each.fit(**MODELS[name][2])
        assert_allclose(each.predict_proba(PLAIN)[:6], ANSWERS[name]["many"], atol=1e-3)


def test_unseen_levels_keep_their_rule(opened):
    new = PLAIN.assign(job="pilot")
    for name in "search", "none", "exempt", "firth":
        model = opened(name)
        assert model.unseen_levels == "error"
        with pytest.raises(ValueError, match="pilot"):
            model.predict(new)
        model.set_params(unseen_levels="auto")
        if name == "search":
            expected = np.outer(new["x"], model.coef_[:, 0]) + model.intercept_
            assert_allclose(model.decision_function(new), expected)
        else:
            with pytest.raises(ValueError, match="pilot"):
                model.predict(new)


def test_a_model_from_pandas_reads_booleans_from_arrow(opened):
    model, frame = opened("pandas"), FRAMES["pandas"]
    mixed = frame.assign(flag=FRAMES["pandas_on_arrow"]["flag"])
    assert_allclose(model.predict_proba(mixed), model.predict_proba(frame))


@pytest.mark.parametrize(
    ("name", "values"), [("zip", [2134, 10001]), ("code", pd.Categorical(["02", "10"]))]
)
def test_a_known_number_in_another_type_is_no_unseen_level(name, values, opened):
    model = opened("pandas").set_params(unseen_levels="zero")
    with pytest.raises(ValueError, match=f"'{name}' of X has the level .* type that it had"):
        model.predict(FRAMES["pandas"][:2].assign(**{name: values}))
