"""A fitted RejectClassifier as plain values and arrays of numbers, for saved files.

`meta` holds `settings`, `feature_names` (or None), `choice`, `selection` (a list for each column),
the mixtures' `similarity` and the kinds of the `ensembles`. A function is written as "function",
and kept apart. With K classes, d features, m mixtures and e ensembles, the arrays are:

    theta                      ()
    log_priors                 (K,)
    weights                    (m + e,)
    history                    (steps, 4): loss, theta, train_cost, held_out_cost

and for mixture i, which has M prototypes, with the prefix `mixture{i}_`:

    centre, spread             (d,)
    knots, scores              (d, Q): a piecewise linear map after standardising; Q may be 0
    counts                     (K,): the prototypes of each class
    means                      (M, d)
    log_weights                (M,)
    factor                     1/σ as (1, 1), (1, d) or (M, d); whitening as (1 or M, d, d)
    dof                        (): infinite for Gaussians

and for ensemble i, with the prefix `ensemble{i}_`, the fields of its binning and its trees.

`outlier_rate` adds a mixture with the prefix `outliers_`, and `outliers_limit`, ().
"""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain
from rejectwidgets.core.mixture.density import Mixture
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.outliers import OutlierDetector
from rejectwidgets.core.mixture.run import HISTORY
from rejectwidgets.core.mixture.similarities import (
    Function,
    Similarity,
    scaling_kind,
    shape_of,
    similarity_of,
)
from rejectwidgets.core.trees.binning import N_BINS, Binning
from rejectwidgets.core.trees.ensemble import Ensemble, Trees
from rejectwidgets.estimators.stored import Stored
from rejectwidgets.storage.archive import Document, as_damage

if TYPE_CHECKING:
    from rejectwidgets.estimators.reject_classifier import RejectClassifier

Arrays = dict[str, np.ndarray]
_FUNCTION = "function"


def similarity_function(model: RejectClassifier) -> Function | None:
    """Return the one part of a model that is no plain value, if it has it."""
    found = similarity_of(model._blend.mixtures[0].shape), model.similarity
    return next((one for one in found if not isinstance(one, str)), None)


def classifier_state(model: RejectClassifier) -> tuple[Document, Arrays]:
    """Return all of a fitted model but its classes and costs."""
    blend, names = model._blend, getattr(model, "feature_names_in_", None)
    meta = {
        "settings": _plain_settings(model),
        "feature_names": None if names is None else names.tolist(),
        "choice": model.choice_,
        "selection": model.selection_.dropna().to_dict("list"),  # without the one on trial
        "similarity": _name(similarity_of(blend.mixtures[0].shape)),
        "ensembles": [ensemble.kind for ensemble in blend.ensembles],
    }
    if model._moved:
        meta["moved"] = list(model._moved)
    arrays = {
        "theta": np.array(model.theta_, dtype=float),
        "log_priors": blend.log_priors,
        "weights": blend.weights,
        "history": model.history_[list(HISTORY)].to_numpy(),
    }
    for index, mixture in enumerate(blend.mixtures):
        arrays |= _mixture_arrays(mixture, f"mixture{index}_")
    for index, ensemble in enumerate(blend.ensembles):
        arrays |= _ensemble_arrays(ensemble, f"ensemble{index}_")
    if model._detector is not None:
        arrays |= _mixture_arrays(model._detector.mixture, "outliers_")
        arrays["outliers_limit"] = np.array(model._detector.limit)
    return meta, {name: np.array(array, order="C") for name, array in arrays.items()}


def _mixture_arrays(mixture: Mixture, prefix: str) -> Arrays:
    parts = vars(mixture.scaling) | {
        "counts": mixture.counts,
        "means": mixture.means,
        "log_weights": mixture.log_weights,
        "factor": mixture.shape.factor,
        "dof": np.array(mixture.dof, dtype=float),
    }
    return {prefix + name: array for name, array in parts.items()}


def _ensemble_arrays(ensemble: Ensemble, prefix: str) -> Arrays:
    parts = ensemble.binning, ensemble.trees
    return {prefix + at.name: getattr(part, at.name) for part in parts for at in fields(part)}


def _name(similarity: Similarity) -> str:
    return similarity if isinstance(similarity, str) else _FUNCTION


def _plain_settings(model: RejectClassifier) -> Document:
    settings = {name: plain(value) for name, value in model.get_params(deep=False).items()}
    del settings["costs"]
    settings["similarity"] = _name(model.similarity)
    if isinstance(model.random_state, np.random.RandomState):
        settings["random_state"] = None
    start = settings["prototypes_init"]
    if start is not None:  # as a list in the order of the classes, since JSON's keys are text
        settings["prototypes_init"] = [
            np.asarray(start[label], dtype=float).tolist() for label in model.classes_
        ]
    return settings


@as_damage()
def classifier_from_state(
    meta: Document,
    arrays: Arrays,
    *,
    classes: np.ndarray,
    costs: Costs | None,
    function: Function | None = None,
) -> Stored:
    """Rebuild a model, and refuse a state that `classifier_state` can't have written."""

    def named(similarity: str) -> Similarity:
        _require(similarity != _FUNCTION or callable(function), "similarity")
        return function if similarity == _FUNCTION and function else similarity

    settings, kinds = dict(meta["settings"]), list(meta["ensembles"])
    settings["similarity"] = named(settings["similarity"])
    similarity = named(meta["similarity"])
    if settings["prototypes_init"] is not None:
        settings["prototypes_init"] = dict(zip(classes, settings["prototypes_init"], strict=True))
    model = Stored(costs=costs, **settings)
    weights = _read(arrays, "weights", (None,))
    _require(len(weights) > len(kinds) and weights.min() >= 0, "weights")
    n_features = len(_read(arrays, "mixture0_centre", (None,)))
    _require(n_features > 0, "mixture0_centre")
    mixtures = [
        _mixture(arrays, f"mixture{index}_", len(classes), n_features, similarity)
        for index in range(len(weights) - len(kinds))
    ]
    ensembles = [
        _ensemble(arrays, f"ensemble{index}_", len(classes), n_features, kind)
        for index, kind in enumerate(kinds)
    ]
    log_priors = _read(arrays, "log_priors", (len(classes),))
    model._blend = Blend(tuple(mixtures), weights, log_priors, tuple(ensembles))
    model.classes_, model.n_features_in_ = classes, n_features
    model.theta_ = _unbounded(arrays, "theta")
    model._detector, model._finished = None, True
    model._moved = tuple(map(int, meta.get("moved", ())))
    _require(all(0 <= index < len(model._blend.labels()) for index in model._moved), "moved")
    if model.outlier_rate is not None:
        mixture = _mixture(arrays, "outliers_", len(classes), n_features, "mahalanobis")
        model._detector = OutlierDetector(
            mixture, float(_read(arrays, "outliers_limit", ())), model.outlier_rate
        )
    history = _read(arrays, "history", (None, len(HISTORY)), finite=False)
    model.history_ = pd.DataFrame(history, columns=list(HISTORY))
    _require(all(isinstance(column, list) for column in meta["selection"].values()), "selection")
    model.selection_, model.choice_ = pd.DataFrame(meta["selection"]), str(meta["choice"])
    names = meta["feature_names"]
    if names is not None:
        texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
        _require(texts and len(names) == n_features, "feature_names")
        model.feature_names_in_ = np.array(names, dtype=object)
    return model


def _mixture(
    arrays: Arrays, prefix: str, n_classes: int, d: int, similarity: Similarity
) -> Mixture:
    def read(name: str, *shapes: tuple[int | None, ...]) -> np.ndarray:
        return _read(arrays, prefix + name, *shapes)

    spread, knots = read("spread", (d,)), read("knots", (d, None))
    scores, means = read("scores", knots.shape), read("means", (None, d))
    counts, m = read("counts", (n_classes,)), len(means)
    factor = read("factor", (1, 1), (1, d), (m, d), (1, d, d), (m, d, d))
    dof = _unbounded(arrays, prefix + "dof")
    invertible = factor > 0 if factor.ndim == 2 else np.linalg.slogdet(factor).sign != 0
    rising = (np.diff(knots) >= 0).all() and (np.diff(scores) >= 0).all()
    _require((spread >= 0).all(), prefix + "spread")
    _require(rising and knots.shape[1] not in (1, 2, 3), prefix + "knots")
    _require(counts.min() >= 1 and counts.sum() == m and not (counts % 1).any(), prefix + "counts")
    _require(
        invertible.all() and (factor.ndim == 2 or similarity == "mahalanobis"), prefix + "factor"
    )
    _require(dof > 0, prefix + "dof")
    scaling = scaling_kind(similarity)(read("centre", (d,)), spread, knots, scores)
    log_weights = read("log_weights", (m,))
    return Mixture(
        scaling, counts.astype(int), means, log_weights, shape_of(factor, similarity), dof
    )


def _ensemble(arrays: Arrays, prefix: str, n_classes: int, d: int, kind: str) -> Ensemble:
    def indices(
        name: str, shape: tuple[int | None, ...], limit: int | np.ndarray, least: int = 0
    ) -> np.ndarray:
        array = _read(arrays, prefix + name, shape)
        is_index = array == array.round().clip(least, limit - 1)
        _require(array.size and is_index.all(), prefix + name)
        return array.astype(np.int32)

    gap_bins = indices("gap_bins", (None,), N_BINS, least=-1)
    columns = indices("columns", gap_bins.shape, d - (gap_bins >= 0))
    edges = _read(arrays, prefix + "edges", (len(columns), N_BINS - 1))
    _require((edges[:, 1:] >= edges[:, :-1]).all(), prefix + "edges")
    _require(kind in ("forest", "boosting"), "ensembles")
    features = indices("features", (None,), len(columns))
    thresholds = indices("thresholds", features.shape, N_BINS).astype(np.uint8)
    n_outputs = 1 if kind == "boosting" and n_classes == 2 else n_classes
    values = _read(arrays, prefix + "values", (None, n_outputs)).astype(np.float32)
    _require(kind == "boosting" or (values >= 0).all(), prefix + "values")
    n_nodes = len(features)
    children, nodes = indices("children", (n_nodes, 2), n_nodes), np.arange(n_nodes)[:, None]
    # Scoring would never end in a cycle, nor where branches meet again and again.
    descend = (children > nodes).all(axis=1) | (children == nodes).all(axis=1)
    inner = children[children > nodes]
    _require(descend.all() and len(np.unique(inner)) == len(inner), prefix + "children")
    roots, leaves = indices("roots", (None,), n_nodes), indices("leaves", (n_nodes,), len(values))
    trees = Trees(roots, features, thresholds, children, leaves, values)
    return Ensemble(kind, Binning(columns, edges, gap_bins), trees)


def _read(
    arrays: Arrays,
    name: str,
    *shapes: tuple[int | None, ...],
    finite: bool = True,
) -> np.ndarray:
    """Return an array of real numbers that has one of the shapes, where None is any length."""
    array = np.asarray(arrays[name])
    if not any(
        len(shape) == array.ndim
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
        for shape in shapes
    ):
        raise ValueError(f"{name!r} has the shape {array.shape}, which doesn't fit the rest")
    _require(array.dtype.kind in "iuf" and (not finite or np.isfinite(array).all()), name)
    return np.array(array, dtype=float, order="C")


def _unbounded(arrays: Arrays, name: str) -> float:
    value = float(_read(arrays, name, (), finite=False))
    _require(not np.isnan(value), name)
    return value


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"{name!r} holds values that no model has")
