"""A study's planes, with a cache so that a change of costs or θ never runs the model."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.columns.table import Columns
from rejectwidgets.estimators.reject_classifier import RejectClassifier
from rejectwidgets.study.points import spots_of
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.planes.probabilities import probability_plane
from rejectwidgets.widgets.planes.regions import Regions, Window
from rejectwidgets.widgets.planes.rows import (
    MOST_POINTS,
    MOST_SELECTED,
    MOST_WHOLE,
    Rows,
    stratified_order,
)
from rejectwidgets.widgets.planes.slices import Grid, Slice, predict_spots
from rejectwidgets.widgets.planes.space import Plane, Space

FINE_GRID, QUICK_GRID = 100, 48  # nodes along each side

T = TypeVar("T")
Choice = str | tuple[int, int | None]  # "probabilities", "lda", "pca", or features by position


class Scene:
    """Where it is asked to be `quick`, as the model keeps changing, it runs it on fewer rows."""

    def __init__(self, study: Study) -> None:
        self.source = study
        self._cache: dict[str, tuple[object, Any]] = {}
        self._space: Space | None = None
        self._inputs: pd.DataFrame | None = None

    @property
    def study(self) -> Study:
        return self.source.shown

    @property
    def has_features(self) -> bool:
        return self.study.state.scores is None

    @property
    def space(self) -> Space:
        """What the classifier reads or, in a study of scores, the table's other columns."""
        study, dataset = self.study, self.study.dataset
        if study.fitted is not None:
            inputs = study.fitted.inputs
        elif dataset.edited:  # there may be too few points to encode
            inputs = pd.DataFrame(spots_of(dataset), columns=list(dataset.columns))
        else:
            inputs = dataset.encoded
        if self._space is None or not (inputs is self._inputs or inputs.equals(self._inputs)):
            others = [name for name in dataset.candidates if name not in dataset.columns]
            columns = inputs if self.has_features else dataset.frame[others]
            reference = dataset.positions("train" if dataset.trains else "all")
            self._space = Space(columns, dataset.truth, reference)
        self._inputs = inputs
        return self._space

    @property
    def slice_is_whole(self) -> bool:
        """Whether a plane of the features shows all that the decisions depend on."""
        space, stakes = self.space, self.study.policy.stakes or {}
        flat = self.has_features and len(space.names) == space.inputs.shape[1] <= 2
        complete = flat and bool(space.inputs.notna().all(axis=None))
        return complete and set(stakes.values()) <= set(space.names)

    @property
    def mixture(self) -> RejectClassifier | None:
        """The classifier, where it has prototypes that a slice can show."""
        model, space = self.study.classifier, self.space
        is_numeric = len(space.names) == space.inputs.shape[1]
        return model if is_numeric and isinstance(model, RejectClassifier) else None

    def choice_of(self, columns: Iterable[Hashable]) -> Choice:
        """Return the plane of one or two named columns, where the model reads them as numbers."""
        names, places = self.space.names, []
        for name in columns:
            title = name if name in names else Columns(()).only([name]).titles[0]  # once encoded
            places.append(names.index(title) if title in names else -1)
        return "probabilities" if -1 in places else (places[0], next(iter(places[1:]), None))

    def regions(
        self, choice: Choice, part: str, zoom: Window | None, quick: bool, every_row: bool = True
    ) -> Regions:
        """Return a plane with a part's rows, or without `every_row` those that will be drawn.

        A slice stands in until there are probabilities.
        """
        study, space, rows = self.study, self.space, self._rows(part, quick, every_row)
        if choice == "probabilities":
            if study.trained:
                return probability_plane(study.policy, rows, space)
            choice = "lda" if len(space.names) > 2 else (0, 1 if space.names[1:] else None)
        plane = self._once("plane", (space, choice), lambda: _plane(space, choice))

        def grid() -> Grid:
            about = study.state.trained, space, plane, zoom or plane.extent
            has_fine = self._cache.get("grid", (None,))[0] == (*about, FINE_GRID)
            size = QUICK_GRID if quick and not has_fine else FINE_GRID
            return self._once("grid", (*about, size), lambda: Grid(*about, size))

        def predict(spot: np.ndarray) -> Predictions:
            about = study.state.trained, space, plane
            key = *about, spot.tolist()
            return self._once("spot", key, lambda: predict_spots(*about, spot[None]))

        return Slice(study.policy, rows, plane, grid, predict)

    def _rows(self, part: str, quick: bool, every_row: bool) -> Rows:
        study, dataset = self.study, self.study.dataset
        positions = dataset.positions(part)
        truth = dataset.truth[positions]
        order = self._once("order", (dataset, part), lambda: stratified_order(truth))
        if not study.trained:
            return Rows(positions, truth, order, None)
        if len(positions) <= (MOST_POINTS if quick else MOST_WHOLE) or (every_row and not quick):
            return Rows(positions, truth, order, study.state.decisions(part))
        selected = study.selected_rows if len(study.selected_rows) <= MOST_SELECTED else ()
        selected = [*selected, *[study.selected_case] * bool(study.selected_rows)]
        at = np.union1d(order[:MOST_POINTS], np.flatnonzero(np.isin(positions, selected)))
        some, fitted = positions[at], study.state.trained
        if quick:
            predictions = self._once("some", (fitted, some.tobytes()), lambda: fitted.of_rows(some))
        else:
            predictions = fitted.predictions(part).take(at)
        return Rows(some, truth[at], np.arange(len(at)), study.policy.apply(predictions))

    def _once(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """Keep the last answer of each name, until what it is about changes."""
        if name not in self._cache or self._cache[name][0] != key:
            self._cache[name] = key, compute()
        return self._cache[name][1]


def _plane(space: Space, choice: Choice) -> Plane:
    if isinstance(choice, tuple):
        return space.features(*choice)
    return space.lda() if choice == "lda" else space.pca()
