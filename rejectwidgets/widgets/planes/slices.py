"""The regions on a flat slice through the features, which rows may lie far from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.widgets.planes.regions import Regions, Window, regions_of
from rejectwidgets.widgets.planes.rows import Rows
from rejectwidgets.widgets.planes.space import Plane, Space

MOST_GRID_VALUES = 20_000_000  # nodes times features
MOST_UNNAMED_CLASSES = 7  # beyond these, colour alone is hard to go by


class Grid:
    """The model's predictions on a square grid. Its log-probabilities are interpolated between."""

    def __init__(
        self, fitted: Fitted, space: Space, plane: Plane, window: Window, size: int
    ) -> None:
        self._window = window
        most = int((MOST_GRID_VALUES / space.inputs.shape[1]) ** 0.5)
        self._size = size = max(8, min(size, most))
        nodes = window.spots(np.indices((size, size)).reshape(2, -1).T / (size - 1))
        self._nodes = predict_spots(fitted, space, plane, nodes)
        self._logs = np.log(np.maximum(self._nodes.proba, 1e-30))

    def at(self, spots: np.ndarray) -> Predictions:
        size, nodes = self._size, self._nodes
        scaled = np.clip(self._window.shares(spots), 0, 1).T * (size - 1)
        cell = np.minimum(scaled.astype(int), size - 2)
        (x, y), first = scaled - cell, cell[0] * size + cell[1]
        corners = np.column_stack([first, first + 1, first + size, first + size + 1])
        weights = np.column_stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
        starts = np.arange(0, corners.size + 1, 4)
        bilinear = csr_array((weights.ravel(), corners.ravel(), starts), (len(spots), size**2))
        proba = np.exp(bilinear @ self._logs)
        return replace(
            nodes,
            proba=proba / proba.sum(axis=1, keepdims=True),
            index=None,
            far=None if nodes.far is None else bilinear @ nodes.far > 0.5,
            stakes=None if nodes.stakes is None else bilinear @ nodes.stakes,
        )


class Slice(Regions):
    """`grid` and `predict` give the model's view of the plane, where there is a model."""

    def __init__(
        self,
        policy: Policy,
        rows: Rows,
        plane: Plane,
        grid: Callable[[], Grid],
        predict: Callable[[np.ndarray], Predictions],
    ) -> None:
        self.rows, self.plane = rows, plane
        self._policy, self._grid, self._predict = policy, grid, predict
        self.axes, self.extent = plane.axes, plane.extent
        self.note = plane.held and f"Background: the model, with {plane.held}."
        if rows.decisions is not None and rows.decisions.predictions.stakes is not None:
            self.note += " A stake that is no feature is held at its median."

    def place(self, at: np.ndarray) -> np.ndarray:
        return self.plane.points[self.rows.positions[at]]

    def region_of(self, spots: np.ndarray) -> np.ndarray:
        return regions_of(self._policy.apply(self._grid().at(spots)))

    def decide_spot(self, spot: np.ndarray) -> Decisions | None:
        return self._policy.apply(self._predict(spot))

    def names(self, at: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Name each of many classes at its middle."""
        truth, spots = self.rows.truth[at], self.place(at)
        present = np.unique(truth)
        if len(present) <= MOST_UNNAMED_CLASSES:
            return []
        return [(k, np.median(spots[truth == k], axis=0)) for k in present]


def predict_spots(fitted: Fitted, space: Space, plane: Plane, spots: np.ndarray) -> Predictions:
    """Run the model on the rows that spots stand for."""
    inputs = space.as_inputs(plane.lift(spots))
    amounts = pd.DataFrame(index=inputs.index)
    for name in fitted.rule.policy.stake_columns:
        column = fitted.rows[name]
        amounts[name] = inputs[name].clip(lower=0) if name in inputs else column.median()
    predictor = fitted.rule.predictor
    names, are_numbers = predictor.columns.names, all(c.kind == "number" for c in predictor.columns)
    if are_numbers and len(names) == inputs.shape[1] <= 2:  # a spot is a whole row, perhaps far out
        predictions = predictor.predict(inputs.set_axis(names, axis=1))
    else:
        predictions = predictor.model.predict(inputs)
    return fitted.rule.policy.attached(predictions, amounts)
