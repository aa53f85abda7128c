"""The cost editor: what each outcome costs, and what the rule saves at those costs."""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.analysis.report import Report
from rejectwidgets.core.costs import Costs, differ_by_class
from rejectwidgets.core.regimes import rejecting_always_pays, rejecting_never_pays
from rejectwidgets.export.cost_ranges import cost_ranges
from rejectwidgets.export.summary import monthly_verdict, verdict
from rejectwidgets.study.sensitivity import sensitivity
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts import bill
from rejectwidgets.widgets.parts.controls import Disclosure, checkbox, column, control, row, show
from rejectwidgets.widgets.parts.cost_grid import CostGrid
from rejectwidgets.widgets.parts.cost_staffing import Staffing
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.text import (
    answer,
    heading,
    message,
    number,
    shortened,
    table,
    text,
)
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import View

_SIMPLE = {  # each cost's label and tooltip
    "error": ("wrong answer", "The cost of any wrong label"),
    "reject": ("review", "The cost of sending a case to a person"),
    "correct": ("right answer", "The cost of a right label; type a gain as a negative cost"),
}


class CostEditor(View):
    """The costs, editable, under a sentence on what the rule achieves at those costs.

    An edit takes effect at once, without retraining, and sets θ to the new Bayes value. It unfolds
    the saving a month by reviewers, how far each cost may be off, and the confusion counts.

    In the matrix, Enter or leaving the grid applies all edited cells as one step for Undo, and
    Escape takes them back. A number may have a decimal point or comma.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> study = rw.Study.from_scores([0, 1, 1, 0] * 50, [0.1, 0.9, 0.4, 0.3] * 50)
    >>> study.workload = {"cases": 20_000, "minutes": 4, "currency": "€"}
    >>> editor = rw.CostEditor(study)
    """

    watches = (*View.watches, "workload")
    watches_training = ("state",)
    _needs_model = False  # costs can be set before there is one

    def __init__(self, study: Study) -> None:
        self._grid: CostGrid | None = None
        self._costs_drawn: Costs | None = None
        self._last_fees: np.ndarray | None = None
        self._ranged: object = None  # what the ranges were worked out for
        self._part = part_picker(study)
        self._by_class = checkbox("costs differ by class", "Give a cost to each kind of mistake")
        self._can_reject = checkbox("allow reviews", "Whether a case can go to a person")
        self._reviewer = control(
            NumberField, "reviewer errs %", "The share of reviews that end in a wrong label", 160
        )
        self._fields = {
            key: control(NumberField, words, tooltip, 74 + 7 * len(words))
            for key, (words, tooltip) in _SIMPLE.items()
        }
        self._simple, self._matrix = row(*self._fields.values()), w.VBox()
        self._answer, self._explanation, self._totals = w.HTML(), w.HTML(), w.HTML()
        self._confusion, self._ranges = w.HTML(), w.HTML().add_class("rw-ranges")
        self._staffing, self._undo = Staffing(study), Undo(study)
        options = row(self._by_class, self._can_reject, self._reviewer)
        show(self._by_class, not study.of_confidence)
        show(self._reviewer, study.dataset.reviewer is None)  # real answers take its place
        self._more = Disclosure("More costs", "Costs by class, and reviewers' errors", options)
        self._what_if = Disclosure(
            "What if the costs are off?", "How far each may be wrong", self._ranges
        )
        self._counts = Disclosure(
            "Where the cost comes from", "Cases by truth and decision", self._part, self._confusion
        )
        title = row(w.HTML(heading("What each costs")), self._undo)
        basis = least_width(study)
        inputs = column(title, self._simple, self._matrix, self._explanation, basis=basis)
        folded = self._staffing.box, self._what_if, self._counts
        super().__init__(
            study, self._answer, row(inputs, column(self._totals, *folded, basis=basis))
        )
        # Under the inputs: the foot of a large confusion matrix may be off the screen.
        self.children = [child for child in self.children if child is not self.status]
        inputs.children += (self.status, self._more)
        self._redraw_on(self._by_class, self._part, *(box.toggle for box in (self._more, *folded)))
        self._staffing.connect(self)
        self.on(self._can_reject, self._allow_rejection)
        self.on(self._reviewer, self._edit_reviewer)
        for key, field in self._fields.items():
            self.on(field, partial(self._edit_simple, key))

    def draw(self) -> None:
        """Show the costs and, once there is a model, what they come to."""
        study, part = self.study, self._part.value
        self._draw_costs()
        self._undo.show_once_changed()
        for box in (self._what_if, self._counts):
            show(box, study.trained)
        if study.trained:
            self._draw_figures(study.evaluate(part), part)
        else:
            self._answer.value = message("Train the model to see what it saves.", "empty")
            self._totals.value = ""
        self._staffing.draw(part)

    def _draw_figures(self, report: Report, part: str) -> None:
        study = self.study
        month, rule = monthly_verdict(report, study.workload), verdict(report)
        self._answer.value = f"{answer(month)}<div>{text(rule)}</div>" if month else answer(rule)
        self._totals.value = bill.totals(report, part)
        self._confusion.value = bill.confusion(report) if self._counts.is_open else ""
        if study.training.running:
            self._ranged, self._ranges.value = None, message("This shows when training stops.")
        elif self._what_if.is_open and self._ranged != (study.state, part):
            ranges, note = cost_ranges(sensitivity(study.state, part), study.workload)
            lines = ([*map(text, line)] for line in ranges.itertuples())
            self._ranges.value = table(["cost", *ranges], lines) + message(note)
            self._ranged = study.state, part

    def _draw_costs(self) -> None:
        costs, classes = self.study.costs, self.study.classes
        matrix, fees = self._arrays()
        fits = len(classes) <= bill.MOST_CLASSES
        is_new = costs != self._costs_drawn
        if is_new and differ_by_class(costs) and fits and not self.study.of_confidence:
            self._by_class.value = True
        self._costs_drawn, self._by_class.disabled = costs, not fits
        self._last_fees = self._last_fees if fees is None else fees
        self._can_reject.value = fees is not None
        self._reviewer.value = round(100 * costs.reviewer_error, 10)
        self._reviewer.disabled = self._fields["reject"].disabled = fees is None
        as_matrix = self._by_class.value
        show(self._fields["correct"], self._more.is_open or bool(np.diag(matrix).any()))
        show(self._simple, not as_matrix)
        show(self._matrix, as_matrix)
        if as_matrix:
            if self._grid is None:
                self._grid = CostGrid(self, classes.tolist(), self._edit_matrix)
                self._matrix.children = [self._grid]
            self._grid.draw(matrix, fees)
        else:
            for key, value in self._simplified().items():
                if value is not None:
                    self._fields[key].value = value
        slip = message(_costly_right_answer(matrix, classes), "warning")
        self._explanation.value = slip + self._explained(as_matrix)

    def _explained(self, as_matrix: bool) -> str:
        study = self.study
        table = study.costs.table(study.classes)
        unit = " at a stake of 1" if study.policy.stakes else ""
        if not as_matrix and differ_by_class(study.costs):
            words = "These are averages of costs that differ by class. An edit here replaces them."
        elif table.reject is None:
            return message("With no reviews, every case gets its cheapest label.")
        elif rejecting_always_pays(table):
            words = (
                "A review always pays: it costs no more than the right label, so every "
                "case with any doubt goes to a person. Raise the cost of a review."
            )
        elif study.dataset.reviewer is not None:
            return message("A review costs its fee, and the reviewer's real errors on top.")
        elif table.bayes_theta >= 1 if study.of_confidence else rejecting_never_pays(table):
            words = (
                f"A review never pays{unit}: even on the most doubtful case, the cheapest label "
                "costs no more. Lower the cost of a review, or raise that of a wrong answer."
            )
        else:
            theta = number(table.bayes_theta)
            return message(f"A review pays when the model's doubt is above θ* = {theta}.")
        return message(words, "warning")

    def _arrays(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Return copies of the matrix and the reviewer's fees, in the order of the classes."""
        costs, classes = self.study.costs, self.study.classes.tolist()
        matrix = costs.table(classes).matrix.copy()
        if costs.reject is None:
            return matrix, None
        stated = list(costs.labels or classes)
        return matrix, np.broadcast_to(costs.reject, len(classes))[[*map(stated.index, classes)]]

    def _simplified(self) -> dict[str, Any]:
        matrix, fees = self._arrays()
        right = np.eye(len(matrix), dtype=bool)
        groups = {"error": matrix[~right], "reject": fees, "correct": matrix[right]}
        return {key: None if v is None else float(f"{v.mean():.12g}") for key, v in groups.items()}

    def _edit_simple(self, key: str, value: float) -> None:
        settings = self._simplified() | {key: value}
        self.study.costs = Costs(**settings, reviewer_error=self.study.costs.reviewer_error)

    def _edit_reviewer(self, percent: float) -> None:
        if not 0 <= percent <= 100:
            raise ValueError(f"“reviewer errs %” is {percent:g}. Type a number from 0 to 100.")
        self._change(reviewer_error=percent / 100)

    def _edit_matrix(self, matrix: np.ndarray, fees: np.ndarray | None) -> None:
        old_matrix, old_fees = self._arrays()
        changed = {} if np.array_equal(matrix, old_matrix) else {"matrix": matrix}
        if not changed and np.all(fees == old_fees):
            return  # the same costs in another form would reset θ
        try:
            self._change(fees=fees, **changed)
        except ValueError as error:
            slip = _costly_right_answer(matrix, self.study.classes)
            raise ValueError(f"{slip} {error}".strip()) from error

    def _allow_rejection(self, allowed: bool) -> None:
        fees = self._last_fees
        if fees is None:  # a first offer, at which θ* is the default 0.2
            table = self.study.costs.table(self.study.classes)
            fees = np.array([float(f"{fee:.3g}") for fee in table.best + 0.2 * table.scale])
        self._change(fees=fees if allowed else None)

    def _change(self, **changes: Any) -> None:
        """Replace the matrix, the fees or the reviewer's error rate, and keep the rest."""
        costs, (matrix, fees) = self.study.costs, self._arrays()
        fees = changes.get("fees", fees)
        reject = fees[0] if fees is not None and (fees == fees[0]).all() else fees
        reviewer = {"reviewer_error": changes.get("reviewer_error", costs.reviewer_error)}
        if costs.error is not None and costs.correct is not None and "matrix" not in changes:
            self.study.costs = Costs(costs.error, reject, costs.correct, **reviewer)
        else:
            matrix, labels = changes.get("matrix", matrix), self.study.classes
            self.study.costs = Costs.from_matrix(matrix, reject, labels=labels, **reviewer)


def least_width(study: Study) -> int:
    """Return the pixels that the editor needs for a study's grid."""
    longest = max(len(shortened(label, 20)) for label in study.classes)
    return max(385, 7 * longest + 26 * min(len(study.classes), bill.MOST_CLASSES) + 90)


def _costly_right_answer(matrix: np.ndarray, classes: np.ndarray) -> str:
    """Point out a diagonal that is not the cheapest of its row: allowed, but mostly a slip."""
    rows = np.flatnonzero(np.diag(matrix) > matrix.min(axis=1))
    if not len(rows):
        return ""
    i, j = rows[0], matrix[rows[0]].argmin()
    return (
        f"When the truth is {classes[i]}, the right label costs {matrix[i, i]:g}, more than "
        f"deciding {classes[j]} ({matrix[i, j]:g}). The diagonal holds the right labels: type a "
        "gain there as a negative cost."
    )
