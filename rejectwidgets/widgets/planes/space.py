"""Flat slices through feature space, on which rows and regions can be drawn together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from rejectwidgets.widgets.planes.regions import Window, spread

MOST_FITTED_ROWS = 5000
MOST_LDA_COMPONENTS = 100
LDA_RIDGE = 0.01  # in units of one standardised feature's variance
SPREAD_OUT = "(spread out)"  # names an axis that only keeps the rows apart
PRINCIPAL = "how the cases differ most", "how they differ next most"


@dataclass(frozen=True, eq=False)
class Plane:
    """Maps rows to two coordinates, and each spot back to the row that it stands for."""

    origin: np.ndarray  # (D,): the row at (0, 0)
    basis: np.ndarray  # (D, 2)
    directions: np.ndarray  # (2, D)
    axes: tuple[str, str]
    held: str  # what the slice holds fixed, in words
    points: np.ndarray  # (n, 2): every row of the table

    @cached_property
    def extent(self) -> Window:
        return Window.around(self.points)

    def project(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.origin) @ self.basis

    def lift(self, spots: np.ndarray) -> np.ndarray:
        return self.origin + spots @ self.directions


class Space:
    """The numeric columns that a classifier reads, and the planes through them."""

    def __init__(self, inputs: pd.DataFrame, truth: np.ndarray, reference: np.ndarray) -> None:
        """Planes are fitted on the `reference` rows alone."""
        self.inputs = inputs
        self.names = list(inputs.select_dtypes("number").columns)
        self._reference = np.random.default_rng(0).permutation(reference)[:MOST_FITTED_ROWS]
        self._truth = truth[self._reference]

    @cached_property
    def _medians(self) -> np.ndarray:
        rows = pd.DataFrame(self._with_gaps(self._reference))
        return rows.median().fillna(0).to_numpy(float)

    @cached_property
    def _commonest(self) -> pd.DataFrame:
        return self.inputs.iloc[self._reference].drop(columns=self.names).mode().head(1)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self._numbers(self._reference)

    def _with_gaps(self, positions: np.ndarray) -> np.ndarray:
        rows = self.inputs.iloc[positions][self.names].to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(rows), rows, np.nan)

    def _numbers(self, positions: np.ndarray) -> np.ndarray:
        rows = self._with_gaps(positions)
        return np.where(np.isnan(rows), self._medians, rows)

    def _projected(self, origin: np.ndarray, basis: np.ndarray) -> np.ndarray:
        size = len(self.inputs)
        chunks = np.array_split(np.arange(size), 1 + size // MOST_FITTED_ROWS)
        return np.vstack([(self._numbers(chunk) - origin) @ basis for chunk in chunks])

    @cached_property
    def main_direction(self) -> tuple[np.ndarray, str]:
        """Every row's first principal component and its name, where any column varies."""
        if not (self.names and np.ptp(self._rows, axis=0).any()):
            return spread(np.arange(len(self.inputs))), SPREAD_OUT
        scaler, components, _ = self._principal(1)
        scores = self._projected(scaler.mean_, components.T / scaler.scale_[:, None])
        return scores[:, 0], PRINCIPAL[0]

    def most_telling(self) -> list[int]:
        """Rank the features by the share of their variance that lies between the classes."""
        means = pd.DataFrame(self._rows).groupby(self._truth).transform("mean").to_numpy()
        varies = np.ptp(self._rows, axis=0) > 0
        between = np.full(len(self.names), -1.0)
        between[varies] = means.var(axis=0)[varies] / self._rows.var(axis=0)[varies]
        return np.argsort(-between, kind="stable").tolist()

    def as_inputs(self, numbers: np.ndarray) -> pd.DataFrame:
        """Complete rows of numbers with the commonest value of every other column."""
        frame = pd.DataFrame(numbers, columns=self.names)
        if self._commonest.shape[1]:
            others = self._commonest.reindex([0] * len(frame)).set_axis(frame.index)
            frame = pd.concat([frame, others], axis=1)[self.inputs.columns]
        return frame

    def features(self, across: int, up: int | None) -> Plane:
        """Return the plane of two features; with only one, nothing varies upward."""
        chosen = [across] if up is None else [across, up]
        if across == up:
            raise ValueError("Both axes show the same feature. Pick another for one of them.")
        basis = np.zeros((len(self.names), 2))
        basis[chosen, range(len(chosen))] = 1
        origin = self._medians.copy()
        origin[chosen] = 0
        rest = len(self.names) - len(chosen)
        held = f"the other features ({rest}) held at their medians" if rest else ""
        names = str(self.names[across]), SPREAD_OUT if up is None else str(self.names[up])
        points = self._projected(origin, basis)
        if up is None:
            points[:, 1] = spread(np.arange(len(points)))
        return Plane(origin, basis, basis.T, names, self._with_text_columns(held), points)

    def pca(self) -> Plane:
        scaler, components, _ = self._principal(2)
        return self._through_the_mean(components.T / scaler.scale_[:, None], PRINCIPAL)

    def lda(self) -> Plane:
        scaler, components, scores = self._principal(MOST_LDA_COMPONENTS)
        means = pd.DataFrame(scores).groupby(self._truth).transform("mean").to_numpy()
        within = np.cov((scores - means).T) + LDA_RIDGE * np.eye(scores.shape[1])
        axes = eigh(np.cov(means.T), within)[1][:, :-3:-1].copy()
        names = "what best tells the classes apart", "what does so next best"
        if len(np.unique(self._truth)) <= 2:
            unit = axes[:, 0] / np.linalg.norm(axes[:, 0])
            across = scores - np.outer(scores @ unit, unit)
            axes[:, 1] = eigh(np.cov(across.T))[1][:, -1]
            names = names[0], "how else the cases differ most"
        axes *= np.where(means[self._truth.argmin()] @ axes > 0, -1, 1)  # the first class lies left
        return self._through_the_mean(components.T @ axes / scaler.scale_[:, None], names)

    def _principal(self, most: int) -> tuple[StandardScaler, np.ndarray, np.ndarray]:
        scaler = StandardScaler().fit(self._rows)
        standard = scaler.transform(self._rows)
        pca = PCA(min(most, *standard.shape), random_state=0).fit(standard)
        return scaler, pca.components_, pca.transform(standard)

    def _through_the_mean(self, basis: np.ndarray, names: tuple[str, str]) -> Plane:
        # Each spot stands for the row that a linear regression expects there. Moving along the
        # LDA direction itself would leave the data, where a model's answers mean little.
        origin = self._rows.mean(axis=0)
        centred = self._rows - origin
        directions = np.linalg.lstsq(centred @ basis, centred, rcond=None)[0]
        held = f"the other directions ({len(self.names) - 2}) held at their mean"
        points = self._projected(origin, basis)
        return Plane(origin, basis, directions, names, self._with_text_columns(held), points)

    def _with_text_columns(self, held: str) -> str:
        rest = "non-numeric columns at their commonest value" if self._commonest.shape[1] else ""
        return " and ".join(filter(None, (held, rest)))
