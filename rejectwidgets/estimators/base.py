"""What every classifier with a reject option shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.inputs import SUM_TOLERANCE, index_of
from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import sort_labels
from rejectwidgets.core.rule import incurred
from rejectwidgets.estimators.frames import as_fitted
from rejectwidgets.estimators.nesting import final_step, wrapped

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class DecidesMixin:
    """Gives `predict` and `decide` to a classifier that has probabilities, costs and θ."""

    classes_: np.ndarray
    costs: Costs | None
    theta_: float
    predict_proba: Any

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row, whatever the costs."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def decide(self, X: Any) -> pd.DataFrame:
        """Give each row its cheapest label, and say whether a person should see it.

        The table is as from `rejectwidgets.decide`, on the index of `X`.
        """
        proba = pd.DataFrame(self.predict_proba(X), index=index_of(X))
        proba.columns = pd.Index(self.classes_, tupleize_cols=False)
        return decide(proba, self.costs, theta=self.theta_, far=far_rows(self, X))


def probabilities(model: BaseEstimator, X: Any) -> np.ndarray:
    """Return a classifier's probabilities, scaled to sum to 1 where it is one-vs-all."""
    proba = np.asarray(model.predict_proba(X))
    sums = proba @ np.ones(proba.shape[-1])
    off = np.flatnonzero((np.abs(sums - 1) > SUM_TOLERANCE) & (sums > 0))
    if len(off) and proba.ndim == 2 and proba.shape[1] > 1 and 0 <= proba.min() <= proba.max() <= 1:
        proba = proba.astype(float)
        proba[off] /= sums[off, None]
    return proba


def far_rows(classifier: BaseEstimator, X: Any) -> np.ndarray | None:
    """Mark the rows that a classifier, or one inside it, rejects as far from its data."""
    if not _rejects_far_rows(classifier):
        return None
    classifier, X = final_step(classifier, as_fitted(classifier, X))
    inner = wrapped(classifier)
    return classifier.is_far(X) if inner is None else far_rows(inner, X)


def _rejects_far_rows(classifier: BaseEstimator) -> bool:
    last, _ = final_step(classifier)
    inner = wrapped(last)
    if inner is not None:
        return _rejects_far_rows(inner)
    return getattr(last, "outlier_rate", None) is not None


def cost_scorer(estimator: BaseEstimator, X: Any, y: ArrayLike) -> float:
    """Score a model by minus its cost per case, rejections included.

    Pass it as ``scoring=`` to scikit-learn's model selection.

    Parameters
    ----------
    estimator : RejectClassifier or ChowClassifier, or a pipeline that ends in one
        Fitted. Its own costs are the ones charged.
    X : array-like or DataFrame of shape (n, n_features)
    y : array-like of shape (n,)

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> rows = rw.example("two_gaussians", n_rows=300)
    >>> X, y = rows[["x1", "x2"]], rows["label"]
    >>> model = rw.RejectClassifier(covariance="tied", random_state=0)
    >>> grid = {"n_prototypes": [1, 2]}
    >>> search = GridSearchCV(model, grid, scoring=rw.cost_scorer, cv=2).fit(X, y)
    >>> bool(-0.2 < search.best_score_ < 0)
    True
    """
    model, X = final_step(estimator, X)
    if not hasattr(model, "decide"):
        raise TypeError(
            f"{type(model).__name__} has no costs to be scored by. Wrap it in "
            "ChowClassifier(estimator, costs)."
        )
    if (policy := getattr(model, "policy", None)) and (policy.stakes or policy.priors):
        raise TypeError(
            "cost_scorer knows no stakes or priors. Score this rule with "
            "Study(rows, target, model=rule).evaluate('all')."
        )
    decisions = model.decide(X)
    labels = pd.Index(y, tupleize_cols=False)
    # A fold can hold a rare class that the model never saw.
    classes = pd.Index(sort_labels({*model.classes_, *labels.unique()}), tupleize_cols=False)
    truth, label = classes.get_indexer(labels), classes.get_indexer(decisions["label"])
    table = check_costs(model.costs).table(classes)
    return -float(incurred(truth, label, decisions["rejected"].to_numpy(), table).mean())
