"""What a study's model decides across a plane, and for a sample of rows on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from rejectwidgets.core.rule import Assessment, assess
from rejectwidgets.data.columns import select_columns
from rejectwidgets.study.plane import Plane, Space
from rejectwidgets.study.study import Study

WIDTH, HEIGHT = 400, 240  # of the picture, in pixels
MOST_POINTS = 1000  # a browser draws more too slowly
# The model runs on a coarser grid, and its log-probabilities are interpolated.
FINE_GRID, QUICK_GRID, MOST_GRID_CELLS = 100, 48, 20_000_000


@dataclass(frozen=True, eq=False)
class Posteriors:
    """The model's view of some spots or rows, which no cost and no θ changes."""

    proba: np.ndarray
    far: np.ndarray | None
    stakes: np.ndarray | None

    def decide(self, study: Study) -> tuple[Assessment, np.ndarray]:
        cases = assess(self.proba, study.costs.table(study.classes), self.stakes)
        return cases, cases.rejected(study.theta, self.far)


class Regions:
    """One plane of one study. The model runs again only when it has changed."""

    def __init__(self, study: Study, space: Space, plane: Plane, part: str) -> None:
        self.study, self.space, self.plane = study, space, plane
        dataset = study.dataset
        self.positions = stratified(dataset.positions(part), dataset.truth)
        self.truth = dataset.truth[self.positions]
        self.points = self.place(self.positions)
        extent = np.vstack(
            [self.points, self.place(stratified(dataset.positions("all"), dataset.truth))]
        )
        low, high = extent.min(axis=0), extent.max(axis=0)
        margin = np.where(high > low, 0.06 * (high - low), 1.0)
        self.low, self.high = low - margin, high + margin
        self._kept: dict[str, tuple[object, Posteriors]] = {}

    def place(self, positions: np.ndarray) -> np.ndarray:
        """Return the coordinates of rows."""
        spots = self.plane.project(self.space.numbers(positions))
        if not self.plane.basis[:, 1].any():
            spots[:, 1] = positions * 0.618 % 1  # one feature: spread the rows evenly
        return spots

    def of_rows(self, positions: np.ndarray) -> Posteriors:
        """Ask the full model about rows, wherever they lie off the plane."""
        rows = self.study.dataset.frame.iloc[positions]
        return self._ask(self.space.inputs.iloc[positions], rows)

    def of_spots(self, spots: np.ndarray) -> Posteriors:
        inputs = self.space.as_inputs(self.plane.lift(spots))
        amounts = pd.DataFrame(index=inputs.index)
        for name in set((self.study.state.conditions.stakes or {}).values()):
            column = select_columns(self.study.dataset.frame, [name]).iloc[:, 0]
            amounts[name] = inputs[name].clip(lower=0) if name in inputs else column.median()
        return self._ask(inputs, amounts)

    def of_points(self) -> Posteriors:
        return self._once("points", None, lambda: self.of_rows(self.positions))

    def of_row(self, position: int) -> Posteriors:
        return self._once("row", position, lambda: self.of_rows(np.array([position])))

    def of_spot(self, spot: np.ndarray) -> Posteriors:
        return self._once("spot", spot.tolist(), lambda: self.of_spots(spot))

    def _once(self, name: str, about: object, ask: Callable[[], Posteriors]) -> Posteriors:
        """Keep the last answer of each name, until the model or what it is about changes."""
        key = self.study.fitted, about
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, ask()
        return self._kept[name][1]

    def of_pixels(self, quick: bool) -> Posteriors:
        """Return the posteriors of the picture's pixels, row by row from the top."""
        has_fine = self._kept.get("pixels", (None,))[0] == (self.study.fitted, FINE_GRID)
        size = QUICK_GRID if quick and not has_fine else FINE_GRID
        return self._once("pixels", size, lambda: self._interpolated(size))

    def _interpolated(self, size: int) -> Posteriors:
        size = max(8, min(size, int((MOST_GRID_CELLS / self.space.inputs.shape[1]) ** 0.5)))
        across, up = np.linspace(self.low, self.high, size).T
        grid = self.of_spots(np.stack(np.meshgrid(across, up[::-1]), axis=-1).reshape(-1, 2))
        down, along = _interpolation(size, HEIGHT), _interpolation(size, WIDTH)

        def enlarged(values: np.ndarray) -> np.ndarray:
            layers = values.T.reshape(-1, size, size)
            return (down @ layers @ along.T).reshape(len(layers), -1).T

        return Posteriors(
            softmax(enlarged(np.log(np.maximum(grid.proba, 1e-30))), axis=1),
            None if grid.far is None else enlarged(grid.far.astype(float))[:, 0] > 0.5,
            None if grid.stakes is None else enlarged(grid.stakes),
        )

    def _ask(self, inputs: pd.DataFrame, rows: pd.DataFrame) -> Posteriors:
        rule = self.study.model
        found = rule.predictions(rows, inputs)
        return Posteriors(rule.policy.apply(found).posterior, found.far, found.stakes)


def stratified(positions: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Take at most MOST_POINTS rows, in the classes' proportions and with every class."""
    if len(positions) <= MOST_POINTS:
        return positions
    shuffled = np.random.default_rng(0).permutation(positions)
    by_class = pd.Series(shuffled).groupby(truth[shuffled])
    ahead = (by_class.cumcount() / by_class.transform("size")).to_numpy()
    return np.sort(shuffled[ahead.argsort(kind="stable")[:MOST_POINTS]])


def _interpolation(nodes: int, pixels: int) -> np.ndarray:
    """Return the (pixels, nodes) weights of linear interpolation at the pixels' centres."""
    centres = (np.arange(pixels) + 0.5) / pixels * (nodes - 1)
    return np.maximum(0, 1 - np.abs(centres[:, None] - np.arange(nodes)))
