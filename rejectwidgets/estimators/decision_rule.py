"""The deliverable of a study: raw rows in, decisions out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rejectwidgets.analysis.decide import decide
from rejectwidgets.analysis.inputs import index_of, read_priors, read_scores
from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import listed
from rejectwidgets.core.rule import shift_priors
from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.encoding import TableEncoder
from rejectwidgets.estimators.base import far_rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DecisionRule:
    """A fitted classifier with its preprocessing, costs and θ. Immutable.

    Get one from `Study.model` or `rejectwidgets.load`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    costs : Costs
    theta_ : float
    theta_source : str
        Where θ came from, in words.
    classifier : estimator or None
        None in a rule for scores, whose rows are columns of probabilities.
    encoder : TableEncoder or None
        Imputes and encodes raw rows; None where the classifier takes them as they are.
    columns : tuple
        The columns that the classifier or its encoder reads, or those of the probabilities.
    score_labels : tuple or None
        In a rule for scores, the classes in the order of the probabilities.
    stakes : {true class: column} or None
    priors, sample_priors : {class: share} or None
    """

    classes_: np.ndarray
    costs: Costs
    theta_: float
    theta_source: str = ""
    classifier: Any = None
    encoder: TableEncoder | None = None
    columns: tuple[Any, ...] = ()
    score_labels: tuple[Any, ...] | None = None
    stakes: Mapping[Any, Any] | None = None
    priors: Mapping[Any, float] | None = None
    sample_priors: Mapping[Any, float] | None = None

    def decide(self, rows: Any) -> pd.DataFrame:
        """Give each row its cheapest label, and say whether a person should see it.

        Parameters
        ----------
        rows : DataFrame or array-like
            Raw rows. A DataFrame is matched by column name, an array by position.

        Returns
        -------
        DataFrame
            As from `rejectwidgets.decide`, on the index of `rows`.
        """
        inputs = self._inputs(rows)
        proba = pd.DataFrame(self._sample_proba(inputs), index=index_of(rows))
        proba.columns = pd.Index(self.classes_, tupleize_cols=False)
        conditions = self._conditions(rows)
        return decide(proba, self.costs, theta=self.theta_, far=self._far(inputs), **conditions)

    def predict_proba(self, rows: Any) -> np.ndarray:
        """Return the class probabilities, under the priors in use.

        Parameters
        ----------
        rows : DataFrame or array-like

        Returns
        -------
        ndarray of shape (n, K)
            In the order of `classes_`.
        """
        return self._in_use(self._sample_proba(self._inputs(rows)))

    def predict(self, rows: Any) -> np.ndarray:
        """Return the most probable class of each row, whatever the costs.

        Parameters
        ----------
        rows : DataFrame or array-like

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]

    def __repr__(self) -> str:
        name = "scores" if self.classifier is None else type(self.classifier).__name__
        return f"DecisionRule({name}, classes={listed(self.classes_)}, theta={self.theta_:.2f})"

    def _inputs(self, rows: Any) -> pd.DataFrame:
        """Turn raw rows into what the classifier reads."""
        if self.encoder is not None:
            return self.encoder.transform(rows)
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows).to_numpy()  # one column of scores may come flat
        return select_columns(rows, self.columns)

    def _sample_proba(self, inputs: pd.DataFrame) -> np.ndarray:
        """Return the probabilities as they were learned, before any change of priors."""
        if self.classifier is None:
            return read_scores(inputs, self.score_labels, self.costs).proba
        if inputs.empty:
            return np.empty((0, len(self.classes_)))
        proba = self.classifier.predict_proba(self._as_fitted(inputs))
        return read_scores(proba, self.classifier.classes_, self.costs).proba

    def _far(self, inputs: pd.DataFrame) -> np.ndarray | None:
        return None if inputs.empty else far_rows(self.classifier, self._as_fitted(inputs))

    def _as_fitted(self, inputs: pd.DataFrame) -> Any:
        # scikit-learn warns of column names that it was not fitted with.
        return inputs if hasattr(self.classifier, "feature_names_in_") else inputs.to_numpy()

    def _in_use(self, proba: np.ndarray) -> np.ndarray:
        if self.priors is None:
            return proba
        in_sample = read_priors(self.sample_priors, self.classes_, "sample_priors")
        return shift_priors(proba, read_priors(self.priors, self.classes_) / in_sample)

    def _conditions(self, rows: Any) -> dict[str, Any]:
        """Return the stakes and priors of some rows, as `decide` and `evaluate` take them."""
        stakes = None
        if self.stakes:
            if not isinstance(rows, pd.DataFrame):
                rows = select_columns(rows, self.columns)
            stakes = {
                label: select_columns(rows, [name]).iloc[:, 0]
                for label, name in self.stakes.items()
            }
        return {"stakes": stakes, "priors": self.priors, "sample_priors": self.sample_priors}
