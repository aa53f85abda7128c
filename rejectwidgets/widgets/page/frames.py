"""What the page shows of one state of a study, as plain values."""

from hashlib import sha256

import numpy as np
from matplotlib.path import Path

from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import theta_text
from rejectwidgets.data.examples import FEATURES
from rejectwidgets.export.summary import costs_per_case, monthly_verdict, verdict
from rejectwidgets.study.bayes import BayesRule
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import round_ticks
from rejectwidgets.widgets.parts.region_plot import MOST_PROTOTYPES
from rejectwidgets.widgets.parts.text import number, shortened
from rejectwidgets.widgets.planes.outlines import outlines
from rejectwidgets.widgets.planes.regions import Regions, Window
from rejectwidgets.widgets.planes.rows import MOST_POINTS
from rejectwidgets.widgets.planes.scene import Choice, Scene
from rejectwidgets.widgets.planes.slices import Slice

SIDE = 1000  # of the square that holds every coordinate, as a whole number
MOST_DECIDED = 5000  # rows; of more, only those that are drawn are decided for the picture
CURVE_POINTS = 41


class Frames:
    """Draws on a study of its own, so that the user's stays as it is."""

    def __init__(self, state: State) -> None:
        self._study = Study.from_state(state)
        self._scene = scene = Scene(self._study)
        features = (0, 1 if scene.space.names[1:] else None)
        self._choice: Choice = features if scene.slice_is_whole else "probabilities"
        self.part = "test" if state.dataset.folds else "all"
        self.n_rows = len(state.dataset.positions(self.part))
        self._traced: dict[bytes, list[tuple[int, int, str]]] = {}
        rows = self._regions().rows
        self._drawn = rows.order[:MOST_POINTS]
        self.truth = rows.truth[self._drawn]
        self._bayes = BayesRule.of(state) if self._regions().axes == tuple(FEATURES) else None

    def of(self, state: State) -> dict[str, object]:
        self._study.change(state, "a frame")
        report, regions = self._study.evaluate("test"), self._regions()
        window, bars = regions.extent, costs_per_case(report)
        theta = f"θ = {theta_text(state.theta)}" if state.costs.reject is not None else ""
        return {
            "answer": verdict(report),
            "month": monthly_verdict(report, state.workload),
            "theta": theta,
            "bars": [(name, number(cost), float(f"{cost:.3g}")) for name, cost in bars.items()],
            "curve": _curve(report) if theta else None,
            "axes": _axes(regions, self._drawn, state.dataset.true_classes),
            "regions": self._shapes(regions.picture(window)),
            "spots": _whole(window.shares(regions.place(self._drawn))),
            "outcomes": "".join(map(str, regions.rows.outcomes[self._drawn].tolist())),
            "prototypes": self._prototypes(regions),
            "bayes": self._bayes_lines(state, window),
        }

    def _regions(self) -> Regions:
        return self._scene.regions(self._choice, self.part, None, self.n_rows > MOST_DECIDED)

    def _shapes(self, picture: np.ndarray) -> list[tuple[int, int, str]]:
        """Many frames have the same picture, as only the ratios of the costs matter."""
        key = sha256(picture.tobytes()).digest()
        if key not in self._traced:
            self._traced[key] = [(k, kind, _path(path)) for k, kind, path in outlines(picture)]
        return self._traced[key]

    def _bayes_lines(self, state: State, window: Window) -> list[list[list[int]]]:
        """Return the borders and the band's edges, on a generated example."""
        if self._bayes is None:
            return []
        kinds = self._bayes.lines(state.policy, *window.sides)
        return [[_whole(window.shares(line)) for line in lines] for lines in kinds]

    def _prototypes(self, regions: Regions) -> list[list[int]]:
        model = self._scene.mixture
        if model is None or not isinstance(regions, Slice):
            return []
        shown = np.argsort(-model.prototype_weights(), kind="stable")[:MOST_PROTOTYPES]
        centres, classes = regions.plane.project(model.prototypes_), model.classes_.tolist()
        return [
            [*_whole(regions.extent.shares(centres[i])), classes.index(model.prototype_labels_[i])]
            for i in shown[regions.extent.holds(centres[shown])]
        ]


def _whole(shares: np.ndarray) -> list[int]:
    return np.rint(SIDE * np.ravel(shares)).astype(int).tolist()


def _path(path: Path) -> str:
    """Write a path for SVG, each line as the way from the last point."""
    points = np.rint(SIDE * np.asarray(path.vertices)).astype(int)
    rings = np.split(points, np.flatnonzero(np.asarray(path.codes) == Path.MOVETO)[1:])
    ways = (" ".join(map(str, np.diff(ring, axis=0).ravel().tolist())) for ring in rings)
    text = "".join(
        f"M{r[0, 0]} {r[0, 1]}l{way}z" for r, way in zip(rings, ways, strict=True) if way
    )
    return text.replace(" -", "-")


def _axes(regions: Regions, drawn: np.ndarray, classes: np.ndarray) -> dict[str, object]:
    window, ticks = regions.extent, []
    for (low, high), named in zip(window.sides, regions.ticks(window), strict=True):
        named = named or {x: f"{x:g}" for x in round_ticks(low, high, 7)}
        places = _whole((np.array([*named]) - low) / (high - low))
        ticks.append([*zip(places, (shortened(word, 12) for word in named.values()), strict=True)])
    names = [
        (*_whole(window.shares(at)), shortened(classes[k], 14)) for k, at in regions.names(drawn)
    ]
    titles = regions.axes and [shortened(title, 40) for title in regions.axes]
    return {"titles": titles, "ticks": ticks if titles else [[], []], "names": names}


def _curve(report: Report) -> dict[str, list[int]]:
    """Return the cost at even shares of cases reviewed, and the rule's place, from 0 to the top."""
    curve, shares = report.curve[::-1], np.linspace(0, 1, CURVE_POINTS)
    costs = np.append(np.interp(shares, 1 - curve["coverage"], curve["cost"]), report.cost)
    if np.isnan(costs).any():  # a reviewer's answers may not price every θ
        costs = costs[-1:]
    low, high = min(costs.min(), 0), max(costs.max(), 0)
    *heights, here = _whole((costs - low) / ((high - low) or 1))
    return {"heights": heights, "rule": [round(SIDE * (1 - report.coverage)), here]}
