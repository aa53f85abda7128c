"""The cost-matrix editor, beside the bill that the costs run up."""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.regimes import rejecting_always_pays, rejecting_never_pays
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts import bill
from rejectwidgets.widgets.parts.controls import checkbox, column, control, dropdown, row, show
from rejectwidgets.widgets.parts.cost_grid import CostGrid
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.text import message, number, shortened
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import View

_SIMPLE = {
    "error": "The cost of any wrong label",
    "reject": "The cost of sending a case to a person",
    "correct": "The cost of a right label",
}


class CostEditor(View):
    """The costs, editable, beside the confusion counts and what each adds to the bill.

    An edit takes effect at once, without retraining, and sets θ to the new Bayes value. A matrix
    is checked as a whole, on Enter or on leaving it, and can be pasted from a spreadsheet.

    Parameters
    ----------
    study : Study
    """

    _needs_model = False  # costs can be set before there is one

    def __init__(self, study: Study) -> None:
        self._grid: CostGrid | None = None
        self._costs_drawn: Costs | None = None
        self._last_fees: np.ndarray | None = None
        modes = ["simple", "matrix"]
        self._mode = dropdown("Costs", "Three costs, or every cell", 118, options=modes)
        self._can_reject = checkbox("may reject", "Whether a case can go to a person", 96)
        self._reviewer = control(
            NumberField, "reviewer errs %", "The share of reviews that end in a wrong label", 150
        )
        self._fields = {
            key: control(NumberField, key, tooltip, 112) for key, tooltip in _SIMPLE.items()
        }
        self._simple = row(*self._fields.values())
        self._matrix = w.VBox()
        self._part = part_picker(study)
        self._explanation, self._heading = w.HTML(), w.HTML(layout={"flex": "1 1 160px"})
        self._confusion, self._totals = w.HTML(), w.HTML()
        options = row(self._mode, self._can_reject, self._reviewer, Undo(study))
        options.add_class("rw-tight")
        basis = least_width(study)
        inputs = column(options, self._simple, self._matrix, self._explanation, basis=basis)
        figures = column(row(self._part, self._heading), self._totals, self._confusion, basis=basis)
        super().__init__(study, row(inputs, figures))
        # Under the inputs: the foot of a large confusion matrix may be off the screen.
        self.children = [child for child in self.children if child is not self.status]
        inputs.children += (self.status,)
        self._redraw_on(self._mode, self._part)
        self.on(self._can_reject, self._allow_rejection)
        self.on(self._reviewer, self._edit_reviewer)
        for key, field in self._fields.items():
            self.on(field, partial(self._edit_simple, key))

    def draw(self) -> None:
        """Show the costs and, once there is a model, the bill."""
        self._draw_costs()
        study, part = self.study, self._part.value
        show(self._part, study.trained)
        if not study.trained:
            self._heading.value = message("Train the model to see the bill.", "empty")
            self._confusion.value = self._totals.value = ""
            return
        report, size = study.evaluate(part), len(study.dataset.positions(part))
        self._heading.value = message(f"Cost per case, on {size:,} cases")
        self._confusion.value = bill.confusion(report)
        self._totals.value = bill.totals(report)

    def _draw_costs(self) -> None:
        costs, classes = self.study.costs, self.study.classes
        matrix, fees = self._arrays()
        fits = len(classes) <= bill.MOST_CLASSES
        if costs != self._costs_drawn and not _is_simple(costs) and fits:
            self._mode.value = "matrix"
        self._costs_drawn, self._mode.disabled = costs, not fits
        self._last_fees = self._last_fees if fees is None else fees
        self._can_reject.value = fees is not None
        self._reviewer.value = round(100 * costs.reviewer_error, 10)
        self._reviewer.disabled = self._fields["reject"].disabled = fees is None
        as_matrix = self._mode.value == "matrix"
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
        if not as_matrix and not _is_simple(study.costs):
            words = "These are averages of costs that differ by class. An edit here replaces them."
        elif table.reject is None:
            return message("With no reject option, every case gets its cheapest label.")
        elif rejecting_always_pays(table):
            words = (
                "Rejecting always pays: a review costs no more than the right label, so every "
                "case with any doubt goes to a person. Raise the reject cost."
            )
        elif rejecting_never_pays(table):
            words = (
                f"Rejecting never pays{unit}: even on the most doubtful case, the cheapest label "
                "costs no more than a review. Lower the reject cost, or raise the error costs."
            )
        else:
            theta = number(table.bayes_theta)
            return message(f"A review pays above the Bayes value of doubt, θ* = {theta}.")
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
        changed = {} if np.array_equal(matrix, self._arrays()[0]) else {"matrix": matrix}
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


def _is_simple(costs: Costs) -> bool:
    return costs.matrix is None and not isinstance(costs.reject, tuple)
