"""How a rule in use is doing, batch by batch."""

import math
from collections.abc import Callable, Hashable
from io import BytesIO

import ipywidgets as w
import pandas as pd

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.deployment.deployment import Deployment, check_deployment
from rejectwidgets.deployment.spreadsheets import read_sheet
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.batch_charts import BatchCharts
from rejectwidgets.widgets.parts.controls import button, control, dropdown, row, show
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.table_upload import TableUpload
from rejectwidgets.widgets.parts.text import (
    message,
    name,
    number,
    percent,
    table,
    text,
    warning_messages,
)
from rejectwidgets.widgets.views.retraining import Retraining

POOLS = (1, 7, 30, 90, 365)
MOST_POINTS = 100  # at first
MOST_LISTED = 50  # of the rows of figures, and of the alarms that are folded away
MOST_ALARMS = 5


class Monitor(Panel):
    """Show a deployment's alarms and figures by batch, take outcomes, plan audits, and retrain.

    Parameters
    ----------
    deployment : Deployment
    table, target : optional
        The first table and its column of true classes, for Retrain: as in `Deployment.study`.

    Attributes
    ----------
    deployment : Deployment

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> deployment = rw.Deployment("triage.db", rule=study.model)
    >>> decided = deployment.decide(rw.example("blobs", n_rows=100, random_state=1), audit=0.1)
    >>> rw.Monitor(deployment)
    Monitor()
    """

    def __init__(
        self, deployment: Deployment, *, table: object = None, target: Hashable = None
    ) -> None:
        self.deployment = check_deployment(deployment)
        super().__init__()
        n_batches, bound = len(deployment.summary()), deployment.max_risk or 0.1
        pool = next((n for n in POOLS if n_batches <= n * MOST_POINTS), POOLS[-1])
        self._pool = dropdown(
            "Batches a point", "Pool small batches", 170, options=POOLS, value=pool
        )
        risk = float(f"{100 * min(2 * bound, (1 + bound) / 2):.2g}")
        self._risk = control(
            NumberField, "To notice a risk of (%)", "The risk after a rise", 210, value=risk
        )
        self._within = control(NumberField, "within (batches)", "How soon", 170, value=4)
        self._again = button("Refresh", "Read the file again")
        self._heading, self._alarms, self._figures = w.HTML(), w.HTML(), w.HTML()
        self._plan = w.HTML(layout={"flex": "1 1 300px"})
        self._charts = BatchCharts()
        self._retraining = Retraining(deployment, table, target, self.refresh)
        planner = row(self._risk, self._within, self._plan)
        self._reviewers, self._receipt = w.HTML(), w.HTML()
        tooltip = "A table of case ids and a column named outcome"
        self._outcomes = TableUpload(self, "Send outcomes…", tooltip, "outcomes", self._record)
        outcomes = [row(self._outcomes.button, self._receipt), self._outcomes.details]
        figures = [self._charts.box, self._figures, self._reviewers]
        self.body.children = [*outcomes, *figures, planner, self._retraining]
        top = row(self._again, self._pool, self._heading)
        self.children = [self._style, top, self.status, self._alarms, self.body]
        self._redraw_on(self._again, self._pool, self._risk, self._within)
        self.refresh()

    @property
    def study(self) -> Study | None:
        """The study that Retrain made last."""
        return self._retraining.study

    def refresh(self) -> None:
        """Read the file again, as the button does."""
        self._drawing(self._draw)

    def _after_action(self) -> None:
        self.refresh()

    def _record(self, name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        self._receipt.value = ""
        receipt = self.deployment.record_outcomes(read_sheet(source, options, notes))
        self._outcomes.forget()
        self._receipt.value = message(f"Outcomes of {name}: {receipt}.") + warning_messages(
            notes.all
        )

    def _draw(self) -> None:
        deployment = self.deployment
        summary, rules = deployment.summary(pool=self._pool.value), deployment.rules()
        counts = summary[["batches", "cases", "waiting"]].sum()
        self._heading.value = (
            f"Rule <b>{text(rules['rule'][rules['in_use']].item())}</b> is in use. "
            + "; ".join(f"{words}: {count:,}" for words, count in counts.items()).capitalize()
        )
        show(self.body, not summary.empty)
        if summary.empty:
            advice = "No batch yet. The figures come once the rule has decided new cases."
            self._alarms.value = message(advice, "empty")
            return
        # A job may have added a batch between these readings.
        drift, alarms = deployment.drift().iloc[: counts["batches"]], deployment.alarms()
        self._alarms.value = _alarm_list(alarms, deployment.warnings)
        self._charts.draw(summary, drift, alarms[alarms["batch"].isin(drift.index)])
        self._figures.value = _folded("The figures as a table", _figure_table(summary))
        self._reviewers.value = _reviewer_table(deployment.reviewers())
        self._plan.value = message(self._audit_plan())
        self._retraining.draw(drift.index, rules, alarms)

    def _audit_plan(self) -> str:
        risk, within = self._risk.value / 100, self._within.value
        if not (0 < risk < 1 and within >= 1 and within.is_integer()):
            return "Type a risk between 0 and 100, and a whole number of batches."
        try:
            plan = self.deployment.audits_needed(risk, batches=int(within))
        except ValueError as error:
            return str(error)
        share = f"{percent(plan['audit'])} of the accepted cases"
        share = share if plan["audit"] <= 1 else "more than a batch accepts"
        cost = "" if math.isnan(plan["cost"]) else f", which cost {number(plan['cost_per_batch'])}"
        return (
            f"with a chance of 80% takes {plan['audits_per_batch']:,.0f} audits a batch "
            f"({share}){cost}."
        )


def _alarm_list(alarms: pd.DataFrame, warnings: tuple[str, ...]) -> str:
    """The active alarms come first, and of them that on the risk."""
    pairs = zip(alarms["batch"], alarms["message"], strict=True)
    words = pd.Series([m if b is None else f"Batch {b}: {m}" for b, m in pairs], dtype=object)
    active = alarms[alarms["active"]].index[:MOST_ALARMS]
    listed = "".join(message(f"Alarm. {each}", "error") for each in words[active])
    listed = listed or message("No alarm is active.")
    listed += warning_messages(warnings)
    rest = words.drop(active).iloc[::-1]
    others = "".join(map(message, rest.iloc[:MOST_LISTED]))
    return listed + (others and _folded(f"Other and earlier alarms: {len(rest):,}", others))


def _estimate(line: pd.Series, figure: str, write: Callable[[float], str]) -> str:
    value, low, high = (line[figure + end] for end in ("", "_low", "_high"))
    if math.isnan(low):
        return "–"
    interval = f"{write(low)} to {write(high)}"
    return interval if math.isnan(value) else f"{write(value)} ({interval})"


def _reviewer_table(reviewers: pd.DataFrame) -> str:
    if not reviewers["checked"].any():
        return ""
    lines = [
        [
            name(reviewer or "(no name)"),
            *(f"{line[count]:,.0f}" for count in ("answers", "checked", "errors")),
            _estimate(line, "error_rate", percent),
        ]
        for reviewer, line in reviewers.iloc[:MOST_LISTED].iterrows()
    ]
    heads = ["reviewer", "answers", "with an outcome", "wrong", "error rate (95% interval)"]
    return table(heads, lines)


def _figure_table(summary: pd.DataFrame) -> str:
    counts = ["cases", "rejected", "forced", "audited", "unanswered_audits", "outcomes"]
    figures = ["expected cost", "cost", "audit cost", "expected risk", "risk"]
    lines = [
        [
            name(batch),
            *(f"{line[count]:,}" for count in counts),
            number(line["expected_cost"]),
            _estimate(line, "cost", number),
            number(line["audit_cost"]),
            percent(line["expected_risk"]),
            _estimate(line, "risk", percent),
        ]
        for batch, line in summary.iloc[::-1].iloc[:MOST_LISTED].iterrows()
    ]
    return table(["batch", *(count.replace("_", " ") for count in counts), *figures], lines)


def _folded(title: str, html: str) -> str:
    return f'<details><summary class="rw-note">{title}</summary>{html}</details>'
