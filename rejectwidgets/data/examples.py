"""Example tables. Those in the plane have known posteriors, and so a known Bayes rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn import datasets

from rejectwidgets.core.labels import listed

FEATURES = ["x1", "x2"]


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Classes in the plane, each of equally likely round Gaussians."""

    centres: dict[str, np.ndarray]  # (m, 2) for each class, in the order of the labels
    priors: tuple[float, ...]
    sigma: float = 1.0

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """Return the log of each class's prior times its density, but for one constant."""
        logs = [
            logsumexp(-cdist(points, own, "sqeuclidean") / (2 * self.sigma**2), 1, 1 / len(own))
            for own in self.centres.values()
        ]
        return np.log(self.priors) + np.column_stack(logs)


class _Gaussians(Mixtures):
    def __init__(self, means: dict[str, tuple[float, float]], priors: Iterable[float]) -> None:
        super().__init__({label: np.array([mean]) for label, mean in means.items()}, (*priors,))

    def __call__(self, n_rows: int, seed: int | None) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        truth = rng.choice(len(self.priors), size=n_rows, p=self.priors)
        points = np.vstack([*self.centres.values()])[truth] + rng.normal(size=(n_rows, 2))
        labels = np.array(list(self.centres))[truth]
        return pd.DataFrame(points, columns=FEATURES).assign(label=labels)


class _Moons(Mixtures):
    def __init__(self) -> None:
        turns = np.linspace(0, np.pi, 65)[1::2]  # far closer than the noise is wide
        arc = np.column_stack([np.cos(turns), np.sin(turns)])
        super().__init__({"lower": np.array([1, 0.5]) - arc, "upper": arc}, (0.5, 0.5), 0.25)

    def __call__(self, n_rows: int, seed: int | None) -> pd.DataFrame:
        points, truth = datasets.make_moons(n_rows, noise=self.sigma, random_state=seed)
        labels = np.array(["upper", "lower"])[truth]
        return pd.DataFrame(points, columns=FEATURES).assign(label=labels)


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
    "moons": _Moons(),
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

    Examples
    --------
    >>> list(rw.example("moons"))
    ['x1', 'x2', 'label']
    """
    if name not in EXAMPLES:
        raise ValueError(f"There is no example {name!r}. Choose from {listed(EXAMPLES)}.")
    seed = int(np.random.default_rng().integers(2**31)) if random_state is None else random_state
    frame = EXAMPLES[name](n_rows, seed)
    if isinstance(EXAMPLES[name], Mixtures) and isinstance(seed, int | np.integer):
        frame.attrs["drawn"] = f"{n_rows} {seed}"  # as text: pandas copies attrs at every step
    return frame


def source_of(frame: pd.DataFrame) -> Mixtures | None:
    """Find the example that a table is, or is the head of, by drawing its rows again."""
    if not {*FEATURES, "label"} <= set(frame.columns) or not len(frame):
        return None
    n_rows, seed = map(int, frame.attrs.get("drawn", f"{len(frame)} 0").split())
    for source in EXAMPLES.values():
        if isinstance(source, Mixtures) and frame["label"].iloc[0] in source.centres:
            drawn = source(n_rows, seed).head(len(frame))
            if all(np.array_equal(frame[name], cells) for name, cells in drawn.items()):
                return source
    return None


def true_posteriors(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the exact class probabilities in a drawn example; `decide` on them is Bayes' rule.

    Parameters
    ----------
    name : {"two_gaussians", "unequal_priors", "blobs", "moons"}
    rows : DataFrame
        With the columns ``x1`` and ``x2``.

    Returns
    -------
    DataFrame
        A column for each class, on the index of `rows`.

    Examples
    --------
    >>> import pandas as pd
    >>> rw.true_posteriors("two_gaussians", pd.DataFrame({"x1": [0.0], "x2": [0.0]}))
       negative  positive
    0       0.5       0.5
    """
    source = EXAMPLES.get(name)
    if not isinstance(source, Mixtures):
        known = [key for key, one in EXAMPLES.items() if isinstance(one, Mixtures)]
        raise ValueError(f"The posteriors of {name!r} are not known. Choose from {listed(known)}.")
    proba = softmax(source.log_joint(rows[FEATURES].to_numpy(float)), axis=1)
    return pd.DataFrame(proba, index=rows.index, columns=list(source.centres))
