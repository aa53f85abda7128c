"""The likelihood-ratio test between two normal densities, for teaching."""

from collections.abc import Sequence

import ipywidgets as w
import numpy as np

from rejectwidgets.core.costs import Costs, check_costs
from rejectwidgets.core.labels import listed
from rejectwidgets.core.likelihood import NEGATIVE, POSITIVE, REJECT, Outcome, TwoNormals
from rejectwidgets.widgets.parts.chart import Chart, from_zero, place, strokes, update
from rejectwidgets.widgets.parts.controls import column, control, dropdown, row
from rejectwidgets.widgets.parts.cost_grid import CostGrid
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message, number, percent, table
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE, PINK

CLASSES = ("negative", "positive")
RULES = {
    "naive": "The naive rule compares the priors and ignores x: it gives the commoner class.",
    "maximum likelihood": "Maximum likelihood takes η = 1, whatever the priors and the costs.",
    "Bayes": "Bayes' rule takes η = P(negative) / P(positive), and makes the fewest errors.",
    "cost": "The cost rule takes Bayes' η times (false alarm − right negative) / (miss − right "
    "positive), and costs least without rejecting.",
    "cost with reject": "Between two values of η a review costs less than either label.",
}


class LikelihoodRatio(Panel):
    """Two normal densities, the rules that cut between them, their error areas and the ROC curve.

    It needs no `Study`: every figure is a closed form. A case is called positive where
    Λ(x) = p(x | positive) / p(x | negative) exceeds η.

    Parameters
    ----------
    means, sigmas : pair of float
        Of the negative class, then the positive one.
    prior : float, default 0.5
        Of the positive class.
    costs : Costs, optional
        For the classes ``"negative"`` and ``"positive"``. Left out: ``Costs()``.
    rule : {"naive", "maximum likelihood", "Bayes", "cost", "cost with reject"}, optional
        The rule to draw. Left out: the last that the costs allow.

    Examples
    --------
    >>> rw.LikelihoodRatio(means=(0, 2), sigmas=(1, 1), prior=0.1)
    LikelihoodRatio()
    """

    def __init__(
        self,
        *,
        means: Sequence[float] = (-1.0, 1.0),
        sigmas: Sequence[float] = (1.0, 1.0),
        prior: float = 0.5,
        costs: Costs | None = None,
        rule: str | None = None,
    ) -> None:
        self._costs = check_costs(costs)
        problem = TwoNormals(tuple(means), tuple(sigmas), prior)
        offered = list(problem.rules(self._costs.table(CLASSES)))
        if rule not in (None, *offered):
            raise ValueError(f"rule is {rule!r}. With these costs, choose from {listed(offered)}.")
        super().__init__()
        self._make_controls(problem, offered, rule or offered[-1])
        self._make_charts()
        self._table, self._words = w.HTML(), w.HTML()
        shapes = (row(mean, sigma) for mean, sigma in zip(self._means, self._sigmas, strict=True))
        densities = column(*shapes, row(self._prior, self._rule), basis=570)
        charts = row(self._densities.box, self._ratio.box, self._roc.box)
        self.body.children = [row(densities, column(self._grid)), charts, self._table, self._words]
        self._redraw_on(*self._means, *self._sigmas, self._prior, self._rule)
        self._drawing(self._draw)

    def _make_controls(self, problem: TwoNormals, offered: list[str], rule: str) -> None:
        def slider(words: str, tooltip: str, value: float, *span: float) -> w.FloatSlider:
            low, high, step = span
            limits = {"min": min(low, value), "max": max(high, value), "step": step}
            return control(w.FloatSlider, words, tooltip, 275, value=value, **limits)

        self._means, self._sigmas = [], []
        for label, mean, sigma in zip(CLASSES, problem.means, problem.sigmas, strict=True):
            self._means.append(
                slider(f"{label} mean", f"The centre of p(x | {label})", mean, -4, 4, 0.05)
            )
            self._sigmas.append(
                slider(f"{label} σ", f"The spread of p(x | {label})", sigma, 0.2, 3, 0.05)
            )
        self._prior = slider("P(positive)", "The prior", problem.prior, 0.01, 0.99, 0.01)
        self._rule = dropdown("Rule", "The rule to draw", 275, options=offered, value=rule)
        self._grid = CostGrid(self, CLASSES, self._edit_cost)

    def _make_charts(self) -> None:
        self._densities = chart = Chart("x", "p(x | class)", height=200, basis=440)
        self._reject_areas = [chart.area(GREY), chart.area(GREY)]
        self._alarm_area, self._miss_area = chart.area(BLUE), chart.area(ORANGE)
        self._bells = [
            chart.line(c, labels=[n]) for c, n in zip((BLUE, ORANGE), CLASSES, strict=True)
        ]
        self._cuts = chart.guide()
        self._ratio = Chart("x", "ln Λ(x)", height=200, basis=210)
        self._log_ratio = self._ratio.line(PINK, labels=["ln Λ"])
        self._levels = self._ratio.guide(labels=["ln η"])
        self._roc = Chart("false-alarm rate", "sensitivity", height=200, basis=210)
        self._roc_line = self._roc.line(PINK)
        self._others = self._roc.points(GREY, size=30, labels=["other rules"])
        self._point = self._roc.points(GREEN, "diamond", 100)
        self._roc.span((-0.03, 1.03), (-0.03, 1.03))

    def _edit_cost(self, matrix: np.ndarray, fees: np.ndarray | None) -> None:
        costs = Costs.from_matrix(matrix, fees, labels=CLASSES)
        self._problem().rules(costs.table(CLASSES))  # refuses costs that turn the test round
        self._costs = costs

    def _problem(self) -> TwoNormals:
        means, sigmas = (tuple(s.value for s in sliders) for sliders in (self._means, self._sigmas))
        return TwoNormals(means, sigmas, self._prior.value)

    def _after_action(self) -> None:
        self._soon(lambda: self._drawing(self._draw), "draw")

    def _draw(self) -> None:
        problem, costs = self._problem(), self._costs.table(CLASSES)
        outcomes, rule = problem.rules(costs), self._rule.value
        self._grid.draw(costs.matrix, costs.reject)
        x = problem.axis(outcomes[rule].cuts)
        self._draw_densities(problem, outcomes[rule], x)
        self._draw_ratio(problem, outcomes[rule], x)
        place(self._roc_line, *problem.roc().T)
        others = [outcome.roc_points for other, outcome in outcomes.items() if other != rule]
        place(self._others, *np.vstack(others).T)
        place(self._point, *outcomes[rule].roc_points.T)
        self._point.labels = [rule]
        for chart in (self._densities, self._ratio, self._roc):
            chart.caption()
        heads = ["rule", "η", "cuts at x", "false alarm", "miss", "rejected", "error", "cost"]
        lines = (self._line(name, problem, outcome) for name, outcome in outcomes.items())
        self._table.value = table(heads, lines)
        self._words.value = message(
            f"Positive where Λ(x) = p(x | positive) / p(x | negative) exceeds η. {RULES[rule]} "
            "False alarms and misses are shares of their own class; the rest, of all cases."
        )

    def _draw_densities(self, problem: TwoNormals, outcome: Outcome, x: np.ndarray) -> None:
        densities = problem.densities(x)
        for bell, density in zip(self._bells, densities, strict=True):
            place(bell, x, density)
        areas = {
            self._alarm_area: (NEGATIVE, POSITIVE),
            self._miss_area: (POSITIVE, NEGATIVE),
            **{area: (truth, REJECT) for truth, area in enumerate(self._reject_areas)},
        }
        for area, (truth, action) in areas.items():
            place(area, *_outline(x, densities[truth], outcome, action))
        self._alarm_area.labels = [f"false alarm {percent(outcome.rates[NEGATIVE, POSITIVE])}"]
        self._miss_area.labels = [f"miss {percent(outcome.rates[POSITIVE, NEGATIVE])}"]
        self._reject_areas[0].labels = [f"rejected {percent(problem.rejected(outcome))}"]
        _, top = from_zero(densities)
        cuts = [cut for cut in outcome.cuts if x[0] <= cut <= x[-1]]
        strokes(self._cuts, (cuts, cuts), (0, top))
        self._densities.span((x[0], x[-1]), (0, top))

    def _draw_ratio(self, problem: TwoNormals, outcome: Outcome, x: np.ndarray) -> None:
        levels = np.log([eta for eta in {outcome.low, outcome.high} if 0 < eta < np.inf])
        reach = max(5, 1.3 * np.abs(levels).max(initial=0))
        log_ratio = problem.log_ratio(x)
        update(self._log_ratio, x=x, y=np.where(np.abs(log_ratio) <= reach, log_ratio, np.nan))
        strokes(self._levels, (x[0], x[-1]), (levels, levels))
        self._ratio.span((x[0], x[-1]), (-reach, reach))

    def _line(self, name: str, problem: TwoNormals, outcome: Outcome) -> list[str]:
        etas = " and ".join(map(number, sorted({outcome.low, outcome.high})))
        mistakes = outcome.rates[NEGATIVE, POSITIVE], outcome.rates[POSITIVE, NEGATIVE]
        cells = [
            name,
            "–" if name == "naive" else etas,
            ", ".join(number(round(cut, 9)) for cut in outcome.cuts) or "none",
            *map(percent, (*mistakes, problem.rejected(outcome), problem.error(outcome))),
            number(problem.cost(outcome, self._costs.table(CLASSES))),
        ]
        return [
            f'<span class="rw-chosen">{c}</span>' if name == self._rule.value else c for c in cells
        ]


def _outline(x: np.ndarray, density: np.ndarray, outcome: Outcome, action: int) -> np.ndarray:
    """Return the polygon under a density, over every region of one action."""
    corners = [np.empty((2, 0))]
    for start, end, taken in outcome.regions:
        inside = (start <= x) & (x <= end)
        if taken == action and inside.any():
            edge = x[inside]
            corners.append(np.array([np.r_[edge[0], edge, edge[-1]], np.r_[0, density[inside], 0]]))
    return np.hstack(corners)
