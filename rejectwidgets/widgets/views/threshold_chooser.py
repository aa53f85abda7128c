"""The ways to choose θ, side by side, and a click to adopt one."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np

from rejectwidgets.analysis.inputs import read_share
from rejectwidgets.analysis.report import Report
from rejectwidgets.analysis.threshold import Constraint, Kind, Threshold
from rejectwidgets.export.summary import cutoff_words, verdict
from rejectwidgets.notices import message_of
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import Chart, key_of, place
from rejectwidgets.widgets.parts.class_risks import ClassRisks
from rejectwidgets.widgets.parts.controls import button, checkbox, control, row, show
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.pickers import class_picker
from rejectwidgets.widgets.parts.reading_options import as_control
from rejectwidgets.widgets.parts.text import answer as lead
from rejectwidgets.widgets.parts.text import message, number, percent, text, theta_number
from rejectwidgets.widgets.parts.theme import BLUE, GREEN, GREY, ORANGE, PINK, RED
from rejectwidgets.widgets.parts.theta_curves import (
    DOUBT_AXIS,
    RISK_AXES,
    cost_curve,
    finite_thetas,
    risk_curve,
)
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.parts.warning_list import WarningList

# Later marks are smaller, so that answers that coincide all stay in sight.
LOOKS = {
    "Bayes": ("by the costs", BLUE, "square", 190),
    "cheapest": ("cheapest seen", GREEN, "circle", 130),
    "capacity": ("few reviews", ORANGE, "diamond", 100),
    "risk bound": ("few errors", PINK, "triangle-up", 80),
    "miss bound": ("few misses", RED, "cross", 70),
}
LIMITS = {"capacity": "max_reject_rate", "risk bound": "max_risk", "miss bound": "max_miss_rate"}


@dataclass
class _Answer:
    """One way to choose θ: its row of the table and its marks."""

    adopt: w.Button
    drop: w.Button
    change: w.Button  # where the limit is in use, and its fields now ask for another
    figures: w.HTML
    on_cost: bq.Scatter
    on_risk: bq.Scatter
    asked: object = None  # what `choice` was worked out for
    choice: Threshold | ValueError | None = None


class ThresholdChooser(View):
    """The Bayes value, the cheapest θ, a capacity and two guarantees, on the tuning rows' curves.

    A click on a button or a mark adopts that θ for the study and its model. The capacity and
    the guarantees combine, as in `Study.adopt_threshold`, and each can be dropped again.

    Parameters
    ----------
    study : Study
    max_reject_rate, max_risk, max_miss_rate, positive, confidence, per_class
        Where the fields start; as in `choose_threshold`. An adopted constraint comes first.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.ThresholdChooser(study, max_reject_rate=0.1)
    ThresholdChooser()
    """

    def __init__(
        self,
        study: Study,
        *,
        max_reject_rate: float = 0.1,
        max_risk: float = 0.05,
        max_miss_rate: float = 0.1,
        positive: Hashable = None,
        confidence: float = 0.95,
        per_class: bool = False,
    ) -> None:
        self._positive = class_picker(study, "of", "The class whose misses are bounded", positive)
        self._fields = {
            "max_reject_rate": _percent("at most % reviewed", "The capacity of the review queue"),
            "max_risk": _percent("at most % wrong", "A bound on the errors among accepted cases"),
            "max_miss_rate": _percent("at most % missed", "A bound on the misses of one class"),
            "confidence": _percent("confidence %", "How sure each of the two bounds is"),
        }
        shares = (max_reject_rate, max_risk, max_miss_rate, confidence)
        for (name, field), share in zip(self._fields.items(), shares, strict=True):
            field.value = round(100 * read_share(share, name, ends=True), 10)
        tooltip = "Choose a θ for each decided class; a risk bound then holds in every one"
        self._per_class = checkbox("a θ for each class", tooltip, 190, per_class)
        show(self._per_class, not study.of_confidence)
        self._shown_as_adopted: object = None

        self._cost = Chart(DOUBT_AXIS, "cost per case", height=190)
        self._risk = Chart(*RISK_AXES, height=190)
        self._cost_line, self._risk_line = self._cost.line(GREY), self._risk.line(GREY)
        self._now = {chart: chart.guide(labels=["in use"]) for chart in (self._cost, self._risk)}
        self._answers = {name: self._answer(name) for name in LOOKS}
        self._in_use, self._by_class = w.HTML(), ClassRisks()
        show(self._by_class.chart.box, not study.of_confidence)
        super().__init__(
            study,
            WarningList(study),
            self._in_use,
            self._table(study),
            row(self._cost.box, self._risk.box, self._by_class.chart.box),
            w.HTML(message(_caveat(study))),
            self._by_class.table,
        )
        self._redraw_on(*self._fields.values(), self._positive, self._per_class)
        for name, answer in self._answers.items():
            adopt = partial(self._adopt, name)
            self.on(answer.adopt, partial(self._adopt_unless_held, name))
            self.on(answer.change, adopt)
            self.on(answer.drop, partial(self._drop, name))
            for mark in (answer.on_cost, answer.on_risk):
                mark.on_element_click(lambda *_, adopt=adopt: self._act(adopt))

    def missing(self) -> str:
        """Say why there is no θ to choose."""
        if self.study.costs.reject is None:
            return (
                "These costs have no reject option, so there is nothing to choose. Allow reviews."
            )
        if not len(self.study.dataset.parts["tuning"]):
            return (
                "There are no tuning rows to choose θ on. Bring more rows, or mark some 'tuning'."
            )
        return super().missing()

    def draw(self) -> None:
        """Work out the answers that are out of date, and mark them all."""
        study, tuning = self.study, self.study.evaluate("tuning")
        thetas = [*finite_thetas(study.theta)]
        said: set[str] = set()
        self._show_constraint()
        for name, answer in self._answers.items():
            if name == "Bayes" and study.state.has_reviewer:
                continue
            choice = self._choice(name)
            self._draw_buttons(name, has_answer=isinstance(choice, Threshold))
            if isinstance(choice, ValueError):
                # Every limit fails with the one that is unmet, unless that one was retyped.
                is_news = not study.threshold.unmet or self._is_retyped(name)
                why = message_of(choice, as_control)
                answer.figures.value = _unanswered(why if is_news and why not in said else "")
                said.add(why)
                place(answer.on_cost)
                place(answer.on_risk)
                continue
            own = finite_thetas(choice.theta)
            theta = "by class" if choice.per_class else theta_number(choice.theta)
            if (cutoff := study.state.cutoff_at(choice.theta)) is not None:
                theta = number(cutoff)
            answer.figures.value = _cells(theta, *_figures(choice))
            place(answer.on_cost, own, np.full(len(own), choice.cost))
            place(answer.on_risk, choice.coverage, choice.risk)
            thetas.extend(own)
        cost_curve(self._cost, self._cost_line, tuning.curve, thetas=thetas)
        risk_curve(self._risk, self._risk_line, tuning.curve)
        for chart, x in ((self._cost, finite_thetas(study.theta)), (self._risk, tuning.coverage)):
            chart.upright(self._now[chart], x)
            chart.caption("tuning")
        test = study.evaluate("test")
        self._in_use.value = _described(study.threshold, test, cutoff_words(study))
        self._by_class.draw(test, study.threshold)

    def _draw_buttons(self, name: str, has_answer: bool) -> None:
        answer, held, as_asked = self._answers[name], self._held(name), self._is_adopted(name)
        in_use = as_asked or held is not None
        unmet = held is not None and self.study.threshold.unmet
        answer.adopt.disabled = not (has_answer or in_use)
        answer.adopt.description = "Not met" if unmet else "In use" if in_use else "Adopt"
        answer.adopt.button_style = "warning" if unmet else "primary" if in_use else ""
        answer.drop.layout.visibility = "hidden" if held is None else None
        show(answer.change, in_use and not as_asked)
        answer.change.disabled = not has_answer
        before = f" from {100 * (held or 0):.6g}%" if self._is_retyped(name) else ""
        answer.change.description = f"Change{before}"

    def _is_retyped(self, name: str) -> bool:
        held = self._held(name)
        return held is not None and self._fields[LIMITS[name]].value != round(100 * held, 10)

    def _held(self, name: str) -> float | None:
        """Return a row's limit as it is adopted, whatever its fields say now."""
        return getattr(self.study.threshold.constraint, LIMITS.get(name, ""), None)

    def _answer(self, name: str) -> _Answer:
        words, colour, shape, size = LOOKS[name]
        charts = (self._cost, self._risk)
        marks = (chart.points(colour, shape, size, labels=[words]) for chart in charts)
        adopt = button("Adopt", f"Use the θ of this row ({name}) for the study and its model")
        drop = button("Drop", f"Give up the {name}, and keep the rest of the constraint")
        change = button("Change", f"Use what this row ({name}) asks for now")
        adopt.layout.width = "68px"
        return _Answer(adopt.add_class("rw-adopt"), drop, change, w.HTML(), *marks)

    def _table(self, study: Study) -> w.VBox:
        questions = {
            "Bayes": w.HTML(message("best if the model's chances are true (Bayes)")),
            "cheapest": w.HTML(message("what cost least on these cases")),
            "capacity": self._fields["max_reject_rate"],
            "risk bound": row(self._fields["max_risk"], self._fields["confidence"]),
            "miss bound": row(self._fields["max_miss_rate"], self._positive),
        }
        heads = w.HTML(
            _cells("doubt (θ)" if study.cutoff is None else "cut-off", "cost", "decided", "wrong")
        )
        lines = [_line([w.HTML("<b>Ways to choose, on tuning rows</b>")], self._per_class, heads)]
        for name, answer in self._answers.items():
            choice = [answer.adopt, answer.drop, w.HTML(key_of(answer.on_cost))]
            lines.append(_line(choice, row(questions[name], answer.change), answer.figures))
        show(lines[1], study.dataset.reviewer is None)  # the Bayes value ignores real answers
        return w.VBox(lines)

    def _show_constraint(self) -> None:
        """Put a newly adopted constraint in the fields, wherever it was adopted."""
        threshold, constraint = self.study.threshold, self.study.threshold.constraint
        adopted = constraint, threshold.per_class
        if adopted == self._shown_as_adopted:
            return
        self._shown_as_adopted = adopted
        if constraint is None:
            self._per_class.value |= threshold.per_class
            return
        self._per_class.value = constraint.per_class
        for name, field in self._fields.items():
            is_asked = constraint.is_guarantee or name != "confidence"
            if is_asked and (share := getattr(constraint, name)) is not None:
                field.value = round(100 * share, 10)
        if constraint.max_miss_rate is not None:
            self._positive.index = list(self.study.classes).index(constraint.positive)

    def _constraints(self, name: str) -> dict[str, Any]:
        """Return what a row asks for, together with the other limits that are adopted."""
        asked = {"per_class": self._per_class.value}
        if name not in LIMITS:
            return asked
        asked[LIMITS[name]] = _share(self._fields[LIMITS[name]], ends=name == "capacity")
        if name != "capacity":
            asked["confidence"] = _share(self._fields["confidence"])
        if name == "miss bound":
            asked["positive"] = self.study.classes[self._positive.index]
        return (self.study.threshold.constraint or Constraint()).arguments() | asked

    def _choice(self, name: str) -> Threshold | ValueError:
        """Return an answer, or why there is none. A move of θ changes no answer."""
        study, answer = self.study, self._answers[name]
        try:
            constraints = self._constraints(name)
        except ValueError as error:
            return error
        asked = study.costs, study.fitted, constraints
        if answer.choice is None or asked != answer.asked:
            try:
                answer.choice = (
                    self._bayes() if name == "Bayes" else study.choose_threshold(**constraints)
                )
            except ValueError as error:
                answer.choice = error.with_traceback(None)
            answer.asked = asked
        return answer.choice

    def _bayes(self) -> Threshold:
        report = self.study.evaluate("tuning", theta=None)
        return Threshold(
            report.theta, Kind.BAYES, cost=report.cost, coverage=report.coverage, risk=report.risk
        )

    def _is_adopted(self, name: str) -> bool:
        threshold, constraint = self.study.threshold, self.study.threshold.constraint
        if name == "Bayes":
            return constraint is None and threshold.kind == Kind.BAYES
        if name == "cheapest":
            as_asked = threshold.per_class == self._per_class.value
            return constraint is None and threshold.kind == Kind.CHOSEN and as_asked
        try:
            return constraint == Constraint(**self._constraints(name))
        except ValueError:
            return False

    def _drop(self, name: str) -> None:
        rest = replace(self.study.threshold.constraint or Constraint(), **{LIMITS[name]: None})
        self.study.change(self.study.state.with_standing_constraint(rest), "the change of θ")

    def _adopt_unless_held(self, name: str) -> None:
        if self._held(name) is None:
            self._adopt(name)

    def _adopt(self, name: str) -> None:
        if name == "Bayes":
            self.study.theta = None
        else:
            self.study.adopt_threshold(**self._constraints(name))


def _described(threshold: Threshold, test: Report, cutoff: str) -> str:
    source = replace(threshold, unmet="").description  # the warning above says the rest
    low, high = map(number, test.cost_interval)
    said = (
        f"A case goes to a person above this doubt: θ = {theta_number(threshold.theta)}. "
        f"{source[0].upper()}{source[1:].rstrip('.')}. "
        f"A test case costs {number(test.cost)} (95% interval {low} to {high})."
    )
    return f"{lead(verdict(test))}<div><b>{text(cutoff)}</b> {text(said)}</div>"


def _unanswered(why: str) -> str:
    if not why:
        return message("No answer, for the reason above.")
    return f"<details><summary>No answer. Why?</summary>{message(why)}</details>"


def _line(choice: list[w.Widget], question: w.Widget, figures: w.HTML) -> w.HBox:
    """Lay out a line of the table. On a narrow screen, its figures go below."""
    right = w.VBox(
        [figures], layout={"flex": "1 1 260px", "max_width": "330px", "margin": "0 0 0 auto"}
    )
    asked = row(question, flex="1 1 200px", min_width="0")
    line = row(row(*choice, flex="0 0 265px"), asked, right)
    line.layout.border_bottom = "1px solid var(--jp-border-color2)"
    return line


def _percent(words: str, tooltip: str) -> NumberField:
    return control(NumberField, words, tooltip, 190).add_class("rw-percent")


def _caveat(study: Study) -> str:
    """Say where the study's groups, weights or folds weaken the two bounds."""
    dataset, sentences = study.dataset, []
    if dataset.partition.group is not None:
        sentences.append("The bounds count each group, not each row, as one independent case.")
    if dataset.partition.time is not None:
        sentences.append("The bounds hold only while later cases are like the tuning rows.")
    if dataset.folds:
        sentences.append("The test figures judge each fold at a θ that was chosen without it.")
    return " ".join(sentences)


def _share(field: NumberField, *, ends: bool = False) -> float:
    if not (0 < field.value < 100 or (ends and field.value in (0, 100))):
        raise ValueError(f"Give '{field.description}' as a number between 0 and 100.")
    return round(field.value / 100, 12)


def _figures(result: Threshold | Report) -> tuple[str, str, str]:
    return number(result.cost), percent(result.coverage), percent(result.risk)


def _cells(*values: str) -> str:
    return "".join(f'<span class="rw-cell">{value}</span>' for value in values)
