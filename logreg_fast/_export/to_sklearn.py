"""A model as scikit-learn objects. The transformers are fitted on one made-up row."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import KNNImputer, MissingIndicator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from .._inputs.levels import TEXT
from .._typing import Floats
from .terms import Category, Number, Terms

_WIDEST_DENSE = 1000  # encoded columns. Explainers need dense rows, but wide ones fill memory


def convert(terms: Terms, options: dict[str, Any]) -> Any:
    """`options` are for the `LogisticRegression`, should it be fitted again."""
    keys = [term.name if terms.is_named else j for j, term in enumerate(terms.columns)]
    numbers = {k: t for k, t in zip(keys, terms.columns, strict=True) if isinstance(t, Number)}
    fills = any(term.fill is not None for term in numbers.values())
    steps: list[tuple[str, Any, list[Any]]] = []
    effects, intercept = [term.slope for term in numbers.values()], terms.intercept.copy()
    if len(numbers) == len(keys) and not fills:
        model = _classifier(terms, effects, intercept, options)
        if terms.is_named:
            model.feature_names_in_ = np.array(keys, object)
        return model

    if numbers:
        # A SimpleImputer holds a dtype, which skops, and so MLflow, does not trust.
        filler = KNNImputer(n_neighbors=1) if fills else "passthrough"
        steps.append(("numbers", filler, list(numbers)))
    if flagged := {key: term.flag for key, term in numbers.items() if term.flag.any()}:
        steps.append(("flags", MissingIndicator(features="all"), list(flagged)))
        effects += flagged.values()
    for j, (key, term) in enumerate(zip(keys, terms.columns, strict=True)):
        if isinstance(term, Category):
            encoder, own = _encoder(term)
            steps.append((f"levels{j}", encoder, [key]))
            # An unseen level gets only zeros, so the others are measured from its effect.
            base = 0 * intercept if term.unseen is None else term.unseen
            effects += [effect - base for effect in own]
            intercept += base
            if term.kind == TEXT and term.missing is not None and (term.missing != base).any():
                steps.append((f"NA{j}", _flag_of_pandas_NA(), [key]))
                effects.append(term.missing - base)
    encoding = ColumnTransformer(steps, sparse_threshold=float(len(effects) > _WIDEST_DENSE))
    encoding.fit(_one_row(terms, keys))
    model = _classifier(terms, effects, intercept, options)
    return Pipeline([("encoding", encoding), ("classifier", model)])


def _classifier(
    terms: Terms, effects: list[Floats], intercept: Floats, options: dict[str, Any]
) -> Any:
    model = LogisticRegression(**options)
    model.coef_, model.intercept_ = np.array(effects).T.copy(), intercept
    model.classes_, model.n_features_in_ = terms.classes.copy(), len(effects)
    model.n_iter_ = np.zeros(1, np.int32)
    return model


def _encoder(term: Category) -> tuple[Any, list[Floats]]:
    """An encoder, and the effect of each of its columns. Each pooled level has its own column."""
    effects = dict(sorted(term.effects.items(), key=lambda item: item[0]))
    if term.missing is not None:  # scikit-learn tells None from NaN, and wants NaN last
        effects |= dict.fromkeys([None, np.nan] if term.kind == TEXT else [np.nan], term.missing)
    unknown = "error" if term.unseen is None else "ignore"
    categories = np.array(list(effects), object if term.kind == TEXT else None)
    encoder = OneHotEncoder(categories=[categories], handle_unknown=unknown)
    if term.missing is not None:
        # The encoder needs the dtype that it was fitted on, which a column with missing values may
        # not have. A scaler that does not scale converts to floats, and so turns None into NaN.
        as_floats = StandardScaler(with_mean=False, with_std=False)
        encoder = make_pipeline(_as_objects() if term.kind == TEXT else as_floats, encoder)
    return encoder, list(effects.values())


def _as_objects() -> Any:
    return FunctionTransformer(np.object_, feature_names_out="one-to-one")


def _flag_of_pandas_NA() -> Any:
    """A column that is 1 where the text is `pandas.NA`, which the encoder counts as unseen.

    A transformer that holds `pandas.NA` or `pandas.isna` is not trusted by skops, and so not by
    MLflow. This one prints each row instead. Text prints in quotes, so only NA prints as [<NA>].
    """
    flag = CountVectorizer(
        preprocessor=str, lowercase=False, token_pattern=r"^\[(<NA>)\]$", vocabulary=["<NA>"]
    )
    return make_pipeline(_as_objects(), flag)


def _one_row(terms: Terms, keys: list[Any]) -> Any:
    """A row of the fill values. As the imputer's only neighbour, it supplies them to every row."""
    values = [
        term.fill or 0.0 if isinstance(term, Number) else next(iter(term.effects), None)
        for term in terms.columns
    ]
    if not terms.is_frame:
        return np.array([values])
    import pandas as pd

    row = pd.DataFrame([values], columns=keys)
    for key, term in zip(keys, terms.columns, strict=True):
        if isinstance(term, Category) and term.kind == TEXT:
            row[key] = row[key].astype(object)
        elif isinstance(term, Category) and term.missing is not None:
            row[key] = row[key].astype(float)
    return row
