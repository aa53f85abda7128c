"""What each decision costs: as the user states it, and as arrays for one list of classes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from rejectwidgets.core.labels import listed, plain, sort_labels


@dataclass(frozen=True, eq=False)
class CostTable:
    """Costs as arrays, in the order of the classes that they were made for."""

    matrix: np.ndarray  # (K, K): rows are the truth, columns the decision
    reject: np.ndarray | None  # (K,): with the reviewer's mistakes priced in
    reviewer_error: float
    best: np.ndarray  # (K,): what a case of each class costs at best
    scale: float
    bayes_theta: float

    @property
    def errors(self) -> np.ndarray:
        """The matrix without its diagonal: the part that stakes scale."""
        return self.matrix - np.diag(np.diag(self.matrix))

    @property
    def review_errors(self) -> np.ndarray:
        """What the reviewer's mistakes add to a review of each class, at unit stakes."""
        return self.reviewer_error * self.errors.sum(axis=1) / (len(self.matrix) - 1)

    @property
    def fees(self) -> np.ndarray:
        """What a review of each class costs without the reviewer's mistakes."""
        assert self.reject is not None
        return self.reject - self.review_errors + self.reviewer_error * np.diag(self.matrix)


@dataclass(frozen=True, init=False, repr=False)
class Costs:
    """The price of an error, of a rejection and of a correct answer. Immutable.

    Parameters
    ----------
    error : float, default 1.0
        The cost of any wrong label. For costs that differ by class, use `from_matrix`.
    reject : float, sequence of float or None, default 0.2
        The cost of sending a case to a person: one number, one for each true class in sorted
        order, or None for no reject option.
    correct : float, default 0.0
        The cost of a right label.
    reviewer_error : float, default 0.0
        The share of reviews that end in a wrong label, each wrong label being as likely. Those
        errors are charged on top of `reject`, which is then the reviewer's fee.

    Attributes
    ----------
    matrix, labels : tuple or None
        What `from_matrix` was given. `error` and `correct` are then None.

    Examples
    --------
    >>> rw.Costs(error=10, reject=3).bayes_theta(["no", "yes"])
    0.3
    """

    error: float | None
    reject: float | tuple[float, ...] | None
    correct: float | None
    reviewer_error: float
    matrix: tuple[tuple[float, ...], ...] | None
    labels: tuple[Hashable, ...] | None

    def __init__(
        self,
        error: float = 1.0,
        reject: float | Sequence[float] | None = 0.2,
        correct: float = 0.0,
        *,
        reviewer_error: float = 0.0,
    ) -> None:
        error, correct = _number(error, "error"), _number(correct, "correct")
        if error <= correct:
            raise ValueError(
                f"An error ({error:g}) must cost more than a correct answer ({correct:g}), or "
                "there is nothing to decide. Raise the error cost or lower the correct one."
            )
        vars(self).update(error=error, correct=correct, matrix=None, labels=None)
        self._set_review(reject, reviewer_error)

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        reject: float | Sequence[float] | np.ndarray | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        reviewer_error: float = 0.0,
    ) -> Costs:
        """Make costs that differ by class.

        Parameters
        ----------
        matrix : array-like or DataFrame of shape (K, K)
            Rows are the truth and columns the decision. A DataFrame brings its own labels.
        reject : float, sequence of float or None, default None
            One number, one for each row of the matrix, or None for no reject option.
        labels : sequence, optional
            The class of each row and column. Left out: the classes in sorted order.
        reviewer_error : float, default 0.0
            As in `Costs`.
        """
        if hasattr(matrix, "columns"):
            labels = list(matrix.index if labels is None else labels)
            if not set(labels) == set(matrix.index) == set(matrix.columns):
                raise ValueError(
                    f"The cost matrix has rows {listed(matrix.index)} and columns "
                    f"{listed(matrix.columns)}. Name both by the classes {listed(labels)}, or "
                    "pass matrix.to_numpy()."
                )
            matrix = matrix.loc[labels, labels]
        values = _finite(matrix, "the cost matrix")
        if values.ndim != 2 or not values.shape[0] == values.shape[1] >= 2:
            raise ValueError(
                f"The cost matrix has shape {values.shape}. Make it square, with a row and a "
                "column for each of at least two classes, and give the reject costs as reject=."
            )
        names = None if labels is None else tuple(map(plain, labels))
        if names is not None and not len(names) == len(set(names)) == len(values):
            raise ValueError(
                f"The labels {listed(names)} don't fit a cost matrix of {len(values)} rows. "
                "Give one distinct label for each row."
            )
        _refuse_dominant_label(values, names)
        costs = cls.__new__(cls)
        rows = tuple(map(tuple, values.tolist()))
        vars(costs).update(error=None, correct=None, matrix=rows, labels=names)
        costs._set_review(reject, reviewer_error)
        return costs

    def _set_review(self, reject: object, reviewer_error: float) -> None:
        reviewer_error = _number(reviewer_error, "reviewer_error")
        if not 0 <= reviewer_error <= 1:
            raise ValueError(f"reviewer_error is {reviewer_error:g}. Give a share from 0 to 1.")
        reject = _reject_costs(reject, self.matrix, self.labels)
        vars(self).update(reject=reject, reviewer_error=reviewer_error)

    def bayes_theta(self, classes: Iterable[Hashable]) -> float:
        """Return θ*, at which a case is rejected exactly when that is cheaper.

        `classes` are the class labels. With no reject option, θ* is infinite.
        """
        return self.table(classes).bayes_theta

    def table(self, classes: Iterable[Hashable]) -> CostTable:
        """Return the costs as read-only arrays in the order of `classes`."""
        return _tabulate(self, tuple(map(plain, classes)))

    def __repr__(self) -> str:
        reject = list(self.reject) if isinstance(self.reject, tuple) else self.reject
        extras = f", labels={list(self.labels)!r}" if self.labels else ""
        extras += f", reviewer_error={self.reviewer_error!r}" if self.reviewer_error else ""
        if self.matrix is None:
            return f"Costs(error={self.error}, reject={reject}, correct={self.correct}{extras})"
        return f"Costs.from_matrix({[list(row) for row in self.matrix]}, reject={reject}{extras})"


def differ_by_class(costs: Costs) -> bool:
    return costs.matrix is not None or isinstance(costs.reject, tuple)


def check_costs(costs: object) -> Costs:
    """Return `costs`, or the default ones for None."""
    if costs is None:
        return Costs()
    if not isinstance(costs, Costs):
        raise TypeError(
            f"costs is a {type(costs).__name__}. Give Costs(error=..., reject=...) or "
            "Costs.from_matrix(...)."
        )
    return costs


def _finite(values: object, name: str) -> np.ndarray:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"Give {name} as numbers, in rows of equal length.") from None
    if not np.isfinite(array).all():
        hint = " For no reject option, give reject=None." if name == "reject" else ""
        raise ValueError(f"There is a NaN or infinite value in {name}. Give finite numbers.{hint}")
    return array


def _number(value: object, name: str) -> float:
    array = _finite(value, name)
    if array.ndim:
        raise ValueError(f"Give {name} as one number. For a matrix, use Costs.from_matrix.")
    return float(array)


def _reject_costs(
    reject: Any, matrix: tuple[tuple[float, ...], ...] | None, labels: tuple[Hashable, ...] | None
) -> float | tuple[float, ...] | None:
    if reject is None:
        return None
    if hasattr(reject, "keys"):  # a dict or Series: its order must not be taken for the classes'
        if labels is None or set(reject.keys()) != set(labels):
            raise ValueError(
                f"reject names the classes {listed(reject.keys())}. Give Costs.from_matrix the "
                "same classes as labels=, or give reject as a list."
            )
        reject = [reject[label] for label in labels]
    values = _finite(reject, "reject")
    if values.ndim == 0:
        return float(values)
    if values.ndim > 1 or (matrix is not None and len(values) != len(matrix)):
        raise ValueError(
            f"reject has shape {values.shape}. Give one number, or one for each true class."
        )
    return tuple(values.tolist())


def _refuse_dominant_label(matrix: np.ndarray, labels: tuple[Hashable, ...] | None) -> None:
    never_worse = np.flatnonzero((matrix == matrix.min(axis=1, keepdims=True)).all(axis=0))
    if len(never_worse):
        column = never_worse[0]
        name = f"the class of column {column}" if labels is None else repr(labels[column])
        raise ValueError(
            f"Under this cost matrix, deciding {name} is never worse than another label, so there "
            "is nothing to decide. Raise the cost of deciding it wrongly. Rows are the truth and "
            "columns the decision."
        )


@lru_cache(maxsize=64)
def _tabulate(costs: Costs, classes: tuple[Hashable, ...]) -> CostTable:
    n_classes = len(classes)
    if n_classes < 2:
        raise ValueError(f"There is only one class, {listed(classes)}. Give rows of two or more.")
    order = _rows_of(costs, classes)
    if costs.matrix is None:
        matrix = np.full((n_classes, n_classes), costs.error, dtype=float)
        np.fill_diagonal(matrix, costs.correct)
    else:
        matrix = np.array(costs.matrix)[np.ix_(order, order)]
    best = matrix.min(axis=1)
    scale = _scale(matrix - best[:, None])
    reject, bayes_theta = None, np.inf
    if costs.reject is not None:
        right = np.diag(matrix)
        wrong = (matrix.sum(axis=1) - right) / (n_classes - 1)
        fee = np.broadcast_to(costs.reject, n_classes)[order]
        reject = fee + costs.reviewer_error * (wrong - right)
        reject.flags.writeable = False
        bayes_theta = round(float(np.mean(reject - best) / scale), 12)
    matrix.flags.writeable = best.flags.writeable = False  # the cache shares them
    return CostTable(matrix, reject, costs.reviewer_error, best, scale, bayes_theta)


def _rows_of(costs: Costs, classes: tuple[Hashable, ...]) -> list[int]:
    """Find each class's row in the costs."""
    if costs.labels is not None and set(costs.labels) != set(classes):
        numbered = list(classes) == list(range(len(costs.labels)))
        hint = (
            " scikit-learn's cross_val_predict numbers the classes in sorted order: for it, "
            "give the costs in that order, without labels=."
        )
        raise ValueError(
            f"The costs are labelled {listed(costs.labels)}, but the classes are "
            f"{listed(classes)}. Give the costs the same labels as the classes.{hint * numbered}"
        )
    for stated in (costs.matrix, costs.reject):
        if isinstance(stated, tuple) and len(stated) != len(classes):
            raise ValueError(
                f"The costs are for {len(stated)} classes, but there are {len(classes)}: "
                f"{listed(classes)}. Give one row and column, and one reject cost, for each."
            )
    row = {label: i for i, label in enumerate(costs.labels or sort_labels(classes))}
    return [row[label] for label in classes]


def _scale(regret: np.ndarray) -> float:
    """Return K/(K − 1) times the largest regret that the cheapest label has at any posterior."""
    n_classes, largest = len(regret), regret.max()
    if np.array_equal(regret, largest * (1 - np.eye(n_classes))):
        return float(largest)
    # The value of a zero-sum game: 1 / min Σx, where x ≥ 0 and every label's regret·x ≥ 1.
    unit = regret.max(axis=0).min()
    if n_classes == 2:  # both labels' regrets are then equal, which spares loading the solver
        return float(2 * unit * (largest / (unit + largest)))
    game = scipy.optimize.linprog(
        np.ones(n_classes), A_ub=-regret.T / unit, b_ub=-np.ones(n_classes)
    )
    if not game.success:
        raise ValueError("The costs differ too much in size to compare. Lower the largest ones.")
    return float(n_classes / (n_classes - 1) * unit / game.fun)
