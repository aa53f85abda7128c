"""Several models on the study's rows and costs, side by side."""

import asyncio
import math
from collections.abc import Iterable, Mapping
from typing import Self

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.study.comparison import first_baseline, tabulate
from rejectwidgets.study.rivals import OWN, Result, Rivals
from rejectwidgets.study.study import Study
from rejectwidgets.study.winners import Winners, error_cost
from rejectwidgets.widgets.parts.chart import (
    Chart,
    NamedRows,
    from_zero,
    key_of,
    label_ticks,
    place,
    trace,
)
from rejectwidgets.widgets.parts.controls import button, checkbox, dropdown, row, show
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.progress_bar import progress_bar
from rejectwidgets.widgets.parts.text import (
    answer,
    message,
    name,
    number,
    percent,
    shortened,
    table,
    theta_number,
    warning_messages,
)
from rejectwidgets.widgets.parts.theme import BLUE, class_colour
from rejectwidgets.widgets.parts.undo import Undo
from rejectwidgets.widgets.parts.view import View


class Comparison(View):
    """Models trained on the same rows, with overlaid curves and a paired interval for each.

    Compare trains them beside the notebook's other cells. A change of costs trains nothing again.
    One press makes the cheapest, or another, the study's model. ``train()`` does as Compare does,
    but blocks.

    Parameters
    ----------
    study : Study
    models : {name: model} or list of names, optional
        As in `compare`.
    fees : {name: float}, optional
        As in `compare`. The view then shows at what cost of an error the winner changes.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Comparison(study, ["LDA", "QDA"])
    Comparison()
    """

    def __init__(
        self,
        study: Study,
        models: Mapping[str, object] | Iterable[str] | None = None,
        *,
        fees: Mapping[str, float] | None = None,
    ) -> None:
        self._part = part_picker(study)
        models = {} if models is None and not study.dataset.trains else models
        self._rivals = Rivals(study, models, fees)
        self._has_fees = fees is not None
        self._task: asyncio.Task[None] | None = None
        self._go = button("Compare", "Train the ticked models", button_style="primary")
        self._halt = button("Stop", "Stop training; the finished models stay")
        self._bar = w.HTML(layout={"width": "120px"})
        self._baseline = dropdown("Against", "The model that differences are from", 210)
        self._ticks = {
            model: checkbox(shortened(model), f"Train and show {model}", value=True)
            for model in self._rivals.offered
        }
        self._stage, self._notes = w.HTML(), w.HTML()
        whole = {"flex": "0 1 auto", "min_width": "0", "align_self": "flex-start"}
        self._table = w.HTML(layout=whole).add_class("rw-models")

        self._winner: str | None = None
        self._take = button("Use in the study", "Make it the study's model, with no second fit")
        self._taken = dropdown("Model", "The model to use in the study", 210)
        self._verdict = w.HTML(layout={"flex": "1 1 260px"})
        self._hand_over = row(self._taken, self._take, Undo(study), self._verdict)

        self._gaps = NamedRows("difference in cost", basis=300)
        self._intervals = self._gaps.line(BLUE, labels=["paired 95% interval"])
        self._differences = self._gaps.points(BLUE, size=36)
        self._risk = Chart("coverage", "risk", height=175, keyed=False)
        self._cost = Chart("coverage", "cost per case", height=175, keyed=False)
        self._extra = Chart("cost of an error", "above the cheapest", height=175)
        self._present = self._extra.guide(labels=["now"])
        self._answer = w.HTML()
        self._lines = {
            model: [
                self._risk.line(
                    class_colour(i), stroke_width=1.5 if i else 3, labels=[shortened(model)]
                ),
                self._cost.line(class_colour(i), stroke_width=1.5 if i else 3),
                self._extra.line(class_colour(i), stroke_width=1.5 if i else 3),
            ]
            for i, model in enumerate([OWN, *self._rivals.offered])
        }
        charts = [*[self._extra] * self._has_fees, self._risk, self._cost]
        figures, curves = row(self._table, self._gaps.box), row(*(chart.box for chart in charts))
        self._results = w.VBox([self._answer, figures, self._hand_over, curves])
        super().__init__(
            study,
            row(self._go, self._halt, self._part, self._baseline, self._bar, self._stage),
            row(*self._ticks.values()).add_class("rw-ticks"),
            self._results,
            self._notes,
        )
        self.on(self._go, self._begin)
        self.on(self._halt, self._stop)
        self.on(self._take, lambda: self._rivals.hand_over(self._taken.value))
        self._redraw_on(self._part, self._baseline, self._taken, *self._ticks.values())
        self._on_close.append(self._stop)

    def train(self) -> Self:
        """Train the ticked models, as Compare does, but block until they are done."""
        self._stop()
        for model in self._to_train():
            self._rivals.train(model)
        self._redraw()
        return self

    def missing(self) -> str:
        """Say why a study of scores, or of a fitted model, has nothing to compare."""
        if self._rivals.offered or self.study.dataset.trains:
            return ""
        return (
            "This study has no train rows to train other models on, and was given no other model "
            "to compare with."
        )

    def draw(self) -> None:
        """Show the models that are ready, at the present costs."""
        busy, waiting, part = self._task is not None, self._to_train(), self._part.value
        self._go.disabled, self._halt.disabled = busy or not waiting, not busy
        show(self._bar, busy)
        for control in (self._go, self._halt):
            show(control, self.study.dataset.trains)
        if not busy:
            models = "model" if len(waiting) == 1 else "models"
            words = f"Press Compare to train {len(waiting)} {models} on the train rows."
            self._stage.value = message(words if waiting else "")
        ticked = [m for m in self._rivals.names if m == OWN or self._ticks[m].value]
        results = self._rivals.results(ticked, part)
        self._offer_baselines([model for model, result in results.items() if result.report])
        figures = tabulate(results, self._baseline.value)
        notes = (f"{model}: {note}" for model, note in figures.get("note", {}).items() if note)
        self._notes.value = warning_messages(notes)
        show(self._results, bool(self._baseline.options))
        if self._baseline.options:
            self._draw_table(figures, part)
            self._offer_winner(figures["cost"].dropna(), part)
            self._draw_gaps(figures, part)
            self._draw_curves(results, part)
            if self._has_fees and not busy:
                self._draw_winners(self._rivals.winners(results, part), figures["cost"], part)

    def _offer_baselines(self, ready: list[str]) -> None:
        picker, chosen = self._baseline, self._baseline.value
        picker.disabled = not ready
        if list(picker.options) != ready:
            picker.options = ready
            picker.value = chosen if chosen in ready else first_baseline(ready) or None

    def _offer_winner(self, costs: pd.Series, part: str) -> None:
        """Start on the cheapest model that can be handed over, and keep another that was picked."""
        ranked = costs.round(12).sort_values(kind="stable").index.tolist()  # a tie goes to OWN
        offered = [model for model in ranked if self._rivals.can_hand_over(model)]
        show(self._hand_over, bool(offered))
        if not offered:
            return
        picked = self._taken.value if self._taken.value != self._winner else None
        self._taken.options, self._winner = offered, offered[0]
        self._taken.value = picked if picked in offered else self._winner
        self._take.disabled = in_use = self._rivals.is_in_use(self._taken.value)
        words = f"The study uses {self._taken.value}. " * in_use
        words += f"Cheapest on these rows: {ranked[0]}."
        if self.study.dataset.folds:  # the tuning rows are the test rows
            words += (
                " Under cross-validation the same rows pick a model and judge it, which flatters "
                "the cheapest: trust a difference only where its interval excludes 0."
            )
        elif part != "tuning" and len(self.study.dataset.parts["tuning"]):
            words += " Pick on the tuning rows to keep the test figures unbiased."
        self._verdict.value = message(words)

    def _draw_table(self, figures: pd.DataFrame, part: str) -> None:
        lines = []
        for model in figures.itertuples():
            gap = f"{_signed(model.difference)} ({_signed(model.low)} to {_signed(model.high)})"
            gap = f"<b>{gap}</b>" if model.low > 0 or model.high < 0 else gap
            key = key_of(self._lines[model.Index][0], name(model.Index))
            shares = map(percent, (model.coverage, model.risk))
            cells = [theta_number(model.theta), number(model.cost), *shares, number(model.aurc)]
            cells[1:1] = [number(self._rivals.fees.get(model.Index, 0.0))] * self._has_fees
            lines.append([key, *cells, "–" if math.isnan(model.low) else gap])
        heads = ["θ", "cost", "coverage", "risk", "AURC", "difference (95% interval)"]
        heads[1:2] = ["fee", "cost with it"] if self._has_fees else ["cost"]
        rows = f"{len(self.study.dataset.positions(part)):,} rows ({part})"
        self._table.value = table([rows, *heads], lines)

    def _draw_gaps(self, figures: pd.DataFrame, part: str) -> None:
        heights = self._gaps.draw_ranges(self._intervals, figures["low"], figures["high"], 0)
        place(self._differences, figures["difference"], heights)
        low, high = from_zero(figures[["low", "high"]])
        room = 0.04 * (high - low)  # for the baseline's mark, where all others are on one side
        self._gaps.span((low - room, high + room))
        self._gaps.caption(part)

    def _draw_curves(self, results: dict[str, Result], part: str) -> None:
        for model, (risk, cost, _) in self._lines.items():
            report = results[model].report if model in results else None
            if report is None:
                place(risk)
                place(cost)
            else:
                trace(risk, report.curve["coverage"], report.curve["risk"].bfill())
                trace(cost, report.curve["coverage"], report.curve["cost"] + results[model].fee)
        show(self._cost.box, self.study.costs.reject is not None)
        # The models don't differ before one of them errs, so the axis starts there.
        first_error = min(line.x[line.y > 0].min(initial=0.9) for line in self._risk.figure.marks)
        start = math.floor(10 * first_error) / 10
        for chart in (self._risk, self._cost):
            chart.span((start, 1), from_zero(*(m.y[m.x >= start] for m in chart.figure.marks)))
            chart.caption(part)

    def _draw_winners(self, winners: Winners, costs: pd.Series, part: str) -> None:
        present, tried = error_cost(self.study.costs), winners.costs
        self._answer.value = answer(f"Cheapest with its fee: {costs.fillna(math.inf).idxmin()}.")
        self._answer.value += message(_changes(winners, present))
        tried = tried[tried.index > 0]
        x, least = np.log10(tried.index), tried.min(axis=1)
        extra = tried.sub(least, axis=0).div(least.abs(), axis=0)
        for model, (*_, line) in self._lines.items():
            place(line, *((x, extra[model]) if model in extra else ()))
        if len(x) and present > 0:
            self._extra.span((x.min(), x.max()), (-0.02, min(from_zero(extra)[1], 1)))
            self._extra.y_axis.tick_format = "~%"
            powers = np.arange(math.ceil(x.min()), x.max() + 1e-9)
            powers = powers[:: math.ceil(len(powers) / 5) or 1]
            label_ticks(self._extra.x_axis, {power: number(10**power) for power in powers})
            self._extra.upright(self._present, math.log10(present))
        self._extra.caption(part)

    def _to_train(self) -> list[str]:
        return [model for model in self._rivals.waiting if self._ticks[model].value]

    def _begin(self) -> None:
        """Train beside the notebook's cells; a script has no loop, and waits."""
        if self._loop is None:
            asyncio.run(self._drive())
        elif self._task is None:
            self._task = self._loop.create_task(self._drive())

    def _stop(self) -> None:
        if self._task is not None:
            task, self._task = self._task, None
            task.cancel()

    async def _drive(self) -> None:
        done = 0
        with self._reporting():
            while waiting := self._to_train():
                total, steps = done + len(waiting), self._rivals.steps(waiting[0])
                self._stage.value = message(f"Training {waiting[0]}: {done + 1} of {total}")
                # In a thread, so that the kernel answers however long one fit takes.
                while (share := await asyncio.to_thread(next, steps, None)) is not None:
                    self._bar.value = progress_bar((done + share) / total, ["comparing"])
                done += 1
                self._refresh()
        self._task = None
        self._refresh()


def _changes(winners: Winners, present: float) -> str:
    """Name the nearest change of winner on either side of the present cost of an error."""
    ranges = winners.ranges
    if len(ranges) == 1:
        _, low, high = ranges[0]
        return f"No other wins at any cost of an error from {number(low)} to {number(high)}."
    here = max(i for i, (_, start, _) in enumerate(ranges) if start <= present)
    below = [f"{k} wins below {number(end)}" for k, _, end in ranges[:here][-1:]]
    above = [f"{k} wins above {number(start)}" for k, start, _ in ranges[here + 1 :][:1]]
    return f"An error costs {number(present)} now; {' and '.join(below + above)}."


def _signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value).replace("-", "−")
