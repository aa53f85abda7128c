"""Example tables. The Gaussian ones have known posteriors, and so a known Bayes rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import datasets

from rejectwidgets.core.labels import listed

FEATURES = ["x1", "x2"]


@dataclass(frozen=True)
class _Gaussians:
    """Classes of unit variance in the plane."""

    means: dict[str, tuple[float, float]]
    priors: tuple[float, ...]

    def __call__(self, n_rows: int, seed: int | None) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        truth = rng.choice(len(self.priors), size=n_rows, p=self.priors)
        points = np.array(list(self.means.values()))[truth] + rng.normal(size=(n_rows, 2))
        labels = np.array(list(self.means))[truth]
        return pd.DataFrame(points, columns=FEATURES).assign(label=labels)

    def posteriors(self, points: np.ndarray) -> np.ndarray:
        offsets = points[:, None] - np.array(list(self.means.values()))
        return softmax(np.log(self.priors) - (offsets**2).sum(axis=2) / 2, axis=1)


def _moons(n_rows: int, seed: int | None) -> pd.DataFrame:
    points, truth = datasets.make_moons(n_rows, noise=0.25, random_state=seed)
    return pd.DataFrame(points, columns=FEATURES).assign(label=np.array(["upper", "lower"])[truth])


def _bundled(load: Callable[..., Any], target: str) -> Callable[[int, int | None], pd.DataFrame]:
    def table(n_rows: int, seed: int | None) -> pd.DataFrame:
        bunch = load(as_frame=True)
        return bunch.data.assign(**{target: np.asarray(bunch.target_names)[bunch.target]})

    return table


_TWO_MEANS = {"negative": (-1.0, 0.0), "positive": (1.0, 0.0)}

EXAMPLES: dict[str, Callable[[int, int | None], pd.DataFrame]] = {
    "breast_cancer": _bundled(datasets.load_breast_cancer, "diagnosis"),
    "two_gaussians": _Gaussians(_TWO_MEANS, (0.5, 0.5)),
    "blobs": _Gaussians({"a": (-1.5, -0.9), "b": (1.5, -0.9), "c": (0.0, 1.7)}, (1 / 3,) * 3),
    "unequal_priors": _Gaussians(_TWO_MEANS, (0.9, 0.1)),
    "moons": _moons,
    "digits": _bundled(datasets.load_digits, "digit"),
}


def example(name: str, *, n_rows: int = 1000, random_state: int | None = 0) -> pd.DataFrame:
    """Return an example table, whose last column is the target.

    Parameters
    ----------
    name : str
        Drawn in the plane, with the target ``label``: ``"two_gaussians"`` (unit variance, means
        at ±1 on x1), ``"unequal_priors"`` (the same with 10% positives), ``"blobs"`` (three
        overlapping classes) or ``"moons"``. From scikit-learn: ``"breast_cancer"`` (Wolberg,
        Street and Mangasarian; target ``diagnosis``) or ``"digits"`` (Alpaydin and Kaynak;
        target ``digit``).
    n_rows : int, default 1000
        How many rows to draw. The two real tables always come whole.
    random_state : int or None, default 0

    Returns
    -------
    DataFrame
    """
    if name not in EXAMPLES:
        raise ValueError(f"There is no example {name!r}. Choose from {listed(EXAMPLES)}.")
    return EXAMPLES[name](n_rows, random_state)


def true_posteriors(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the exact class probabilities in a Gaussian example; `decide` on them is Bayes' rule.

    Parameters
    ----------
    name : {"two_gaussians", "unequal_priors", "blobs"}
    rows : DataFrame
        With the columns ``x1`` and ``x2``.

    Returns
    -------
    DataFrame
        A column for each class, on the index of `rows`.
    """
    known = {key: source for key, source in EXAMPLES.items() if isinstance(source, _Gaussians)}
    if name not in known:
        raise ValueError(f"The posteriors of {name!r} are not known. Choose from {listed(known)}.")
    proba = known[name].posteriors(rows[FEATURES].to_numpy(float))
    return pd.DataFrame(proba, index=rows.index, columns=list(known[name].means))
