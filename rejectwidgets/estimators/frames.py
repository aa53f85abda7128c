"""A table in the form that another library's classifier reads: its names, order and categories.

The boosting libraries refuse some characters in a column's name, take columns by position, and
want a category in a dtype of their own. scikit-learn's estimators need only the order.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api import types

from rejectwidgets.core.labels import listed
from rejectwidgets.data.frames import in_pandas
from rejectwidgets.data.names import select_columns
from rejectwidgets.data.values import text_of, to_days
from rejectwidgets.estimators.nesting import innermost, is_a, library_of, nested, takes_text

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_REFUSED_IN_NAMES = {"lightgbm": '[]{}",:\n\r\t', "xgboost": "[]<"}
_NAMES_CATEGORIES = ("cat_features", "categorical_feature", "categorical_features")


def names_categories(estimator: BaseEstimator) -> bool:
    """Tell whether a model's settings name category columns, so that it wants them raw."""
    settings = estimator.get_params(deep=True).items()
    return any(
        key.split("__")[-1] in _NAMES_CATEGORIES and types.is_list_like(value) and len(value) > 0
        for key, value in settings
    )


def for_fitting(estimator: BaseEstimator, X: Any) -> Any:
    """Return `X` as an unfitted estimator can read it, and tell a booster of its categories."""
    if _is_table(X) and takes_text(estimator):
        return _texts(in_pandas(X))
    parts = list(nested(estimator))
    libraries = {library_of(part) for part in parts} - {None}
    if not libraries or not _is_table(X):
        return X
    frame, reader = in_pandas(X), innermost(estimator)
    if library := library_of(reader):
        frame = _with_categories(frame, reader, library)
    if any(is_a(part, "ColumnTransformer") for part in parts):  # it picks columns by name
        return frame
    refused = "".join(_REFUSED_IN_NAMES.get(str(library), "") for library in libraries)
    if len({str(name).replace(" ", "_") for name in frame}) < frame.shape[1]:
        refused += " "  # LightGBM would make two names one
    return frame.rename(columns=lambda name: _escaped(name, refused))


def fitted_columns(model: Any, available: Iterable[Any]) -> tuple[Any, ...] | None:
    """Return the columns that a model was fitted on, spelt as in `available` where they are there.

    None where they had no names.
    """
    names = _fitted_names(model)
    if names is None:
        return None
    available = list(available)
    exact = {str(column): column for column in available}
    if all(name in exact for name in names):
        return tuple(exact[name] for name in names)
    respelt = {spelling: column for column in available for spelling in _spellings(column)}
    return tuple(exact.get(name, respelt.get(name, name)) for name in names)


def as_fitted(model: BaseEstimator, X: Any) -> Any:
    """Return `X` as a fitted model reads it, with a table's columns matched by name."""
    if not _is_table(X) or not reads_tables(model):
        return X
    if takes_text(model):
        return _texts(in_pandas(X))
    frame, reader, names = in_pandas(X), innermost(model), _fitted_names(model)
    library = library_of(reader)
    if names is not None and frame.columns.tolist() != names:
        columns = fitted_columns(model, frame.columns) or ()
        if library is None and not set(columns) <= set(frame.columns):
            return frame  # it may need only some of them, and otherwise says which it lacks
        frame = select_columns(frame, columns).set_axis(names, axis=1)
    return frame if library is None else _with_fitted_categories(frame, reader, library)


def reads_tables(model: BaseEstimator) -> bool:
    """Tell whether a fitted model takes a DataFrame without a warning about its names."""
    reader = innermost(model)
    return (
        library_of(reader) is not None or hasattr(reader, "feature_names_in_") or takes_text(reader)
    )


def _is_table(X: object) -> bool:
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def _texts(frame: pd.DataFrame) -> pd.Series:
    if frame.shape[1] != 1:
        raise ValueError(
            f"The model begins with a vectoriser, which reads one column of text, and was given "
            f"{listed(frame.columns)}. Name that one in columns=, or use a ColumnTransformer."
        )
    return frame.iloc[:, 0].astype("string").fillna("")


def _fitted_names(model: BaseEstimator) -> list[str] | None:
    reader = innermost(model)
    is_catboost = library_of(reader) == "catboost"
    names = getattr(reader, "feature_names_" if is_catboost else "feature_names_in_", None)
    if names is None:
        return None
    # These two libraries make up names for the columns of an array.
    made_up = [f"{'' if is_catboost else 'Column_'}{place}" for place in range(len(names))]
    return None if library_of(reader) and list(names) == made_up else list(map(str, names))


def _escaped(name: Any, refused: str) -> Any:
    if not refused or not isinstance(name, str):
        return name
    return re.sub(f"[{re.escape(refused)}]", lambda found: f"%{ord(found[0]):02X}", name)


def _spellings(column: object) -> set[str]:
    """The names under which a column may have been fitted."""
    lightgbm, xgboost = _REFUSED_IN_NAMES.values()
    spellings = {
        _escaped(str(column), refused + space)
        for refused in (lightgbm, xgboost, lightgbm + xgboost)
        for space in ("", " ")
    }
    return spellings | {spelling.replace(" ", "_") for spelling in spellings}


def _is_category(dtype: object) -> bool:
    return not (types.is_numeric_dtype(dtype) or types.is_datetime64_any_dtype(dtype))


def _with_days(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.infer_objects()
    for place, dtype in enumerate(frame.dtypes):
        if types.is_datetime64_any_dtype(dtype):
            frame.isetitem(place, to_days(frame.iloc[:, place]))
    return frame


def _with_categories(frame: pd.DataFrame, booster: BaseEstimator, library: str) -> pd.DataFrame:
    frame = _with_days(frame)
    places = [place for place, dtype in enumerate(frame.dtypes) if _is_category(dtype)]
    if library == "catboost":
        settings = booster.get_params()
        stated = [*settings.get("cat_features", ()), *settings.get("text_features", ())]
        named = {name if isinstance(name, int) else frame.columns.get_loc(name) for name in stated}
        if unnamed := [place for place in places if place not in named]:
            booster.set_params(cat_features=(*settings.get("cat_features", ()), *unnamed))
        return _with_texts(frame, named.union(places))
    if library == "xgboost" and places:
        booster.set_params(enable_categorical=True)
    for place in places:
        frame.isetitem(place, frame.iloc[:, place].astype("category"))
    return frame


def _with_fitted_categories(frame: pd.DataFrame, booster: Any, library: str) -> pd.DataFrame:
    frame = _with_days(frame)
    if library == "catboost":
        places = {*booster.get_cat_feature_indices(), *booster.get_text_feature_indices()}
        return _with_texts(frame, places)
    find = _lightgbm_categories if library == "lightgbm" else _xgboost_categories
    for place, categories in find(booster, frame).items():
        codes, values = pd.factorize(frame.iloc[:, place])
        known = {text_of(category): code for code, category in enumerate(categories)}
        known |= {category: code for code, category in enumerate(categories)}
        # The last is for a missing value. An unseen one is missing too, as in LightGBM.
        recoded = np.array([*(known.get(v, known.get(text_of(v), -1)) for v in values), -1])
        frame.isetitem(place, pd.Categorical.from_codes(recoded[codes], list(categories)))
    return frame


def _with_texts(frame: pd.DataFrame, places: Iterable[int]) -> pd.DataFrame:
    """CatBoost takes text and whole numbers as categories, but no gap and no 1.0."""
    for place in places:
        codes, values = pd.factorize(frame.iloc[:, place])
        texts = [value if isinstance(value, str) else text_of(value) for value in values]
        texts = [{True: "1", False: "0"}.get(v, t) for v, t in zip(values, texts, strict=True)]
        frame.isetitem(place, np.array([*texts, "nan"], dtype=object)[codes])
    return frame


def _lightgbm_categories(model: Any, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
    """LightGBM lists the categories of its pandas columns in order, but not which those were."""
    lists = model.booster_.pandas_categorical or []
    params = model.booster_.params  # a copied booster knows the setting by its other name
    declared = {*params.get("categorical_column", ()), *params.get("categorical_feature", ())}
    found = {place for place, dtype in enumerate(frame.dtypes) if _is_category(dtype)}
    for places in (declared | found, found, declared):
        if len(places) == len(lists):
            return dict(zip(sorted(places), lists, strict=True))
    raise ValueError(
        f"The model was fitted on {len(lists)} category columns, and these rows have text or "
        f"categories in {listed(frame.columns[sorted(found)])}. Give each column the dtype that it "
        "had in training."
    )


def _xgboost_categories(model: Any, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
    booster = model.get_booster()
    if "c" not in (booster.feature_types or ()):
        return {}
    if not hasattr(booster, "get_categories"):
        raise ValueError(
            "Before version 3.1, XGBoost keeps no names for its categories, so those of new rows "
            "can't be matched. Upgrade xgboost, and fit the model again."
        )
    columns = booster.get_categories(export_to_arrow=True).to_arrow()
    return {
        place: values.to_pylist() for place, (_, values) in enumerate(columns) if values is not None
    }
