"""From a deployment's answers to its next rule."""

from collections.abc import Callable, Hashable
from functools import partial
from io import BytesIO

import ipywidgets as w
import pandas as pd

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.table import read_quietly
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.retraining import audits_to_certify, start_of_change
from rejectwidgets.study.comparison import compare
from rejectwidgets.study.rivals import IN_USE, OWN
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.confirmation import Confirmation
from rejectwidgets.widgets.parts.controls import button, dropdown, row, show
from rejectwidgets.widgets.parts.panel import Panel, close_all, showing_warnings
from rejectwidgets.widgets.parts.table_upload import TableUpload
from rejectwidgets.widgets.parts.text import number, percent, warning_messages
from rejectwidgets.widgets.parts.view import View
from rejectwidgets.widgets.views.workbench import Workbench

OpenStudy = Callable[[Study, str], None]  # takes the warnings about its rows too, as HTML


class Retraining(Panel):
    """Opens a Workbench on the answers, adopts its rule, and takes that back."""

    def __init__(
        self, deployment: Deployment, table: object, target: Hashable, changed: Callable[[], None]
    ) -> None:
        super().__init__()
        self.study: Study | None = None
        self.open_study: OpenStudy = self._open_here
        self._proposed: object = None
        self._in_use = ""  # the id of the rule that the screen shows
        self._deployment, self._table, self._changed = deployment, table, changed
        self._since = dropdown("Answers from batch", "Earlier ones are left out", 250)
        self._upload = TableUpload(
            self, "Add the first table…", "More rows to train on", "first table", self._take_table
        )
        self._remove = button("Remove the table", "Train on the answers alone")
        self._target = dropdown("Its target", "The table's true classes", 220, options=[target])
        self._retrain = button("Retrain", "Train a new rule on the answers so far")
        self._take_back = button("Take back the rule", "Return to the rule before the one in use")
        self._notes, self._bench = w.HTML(), w.VBox()
        self._restore = button("Restore the rule", "Use the rule that was taken back again")
        self._asking = Confirmation(self)
        self.children = [
            row(self._retrain, self._since, self._upload.button, self._target, self._remove),
            self.status,  # under the last row it would be out of sight
            self._upload.details,
            row(self._take_back, self._restore),
            self._asking.box,
            self._notes,
            self._bench,
        ]
        self.on(self._retrain, self._train)
        self.on(self._remove, self._remove_table)
        self.on(self._take_back, self._ask_to_take_back)
        self.on(self._restore, lambda: self._change(self._in_use, deployment.restore))

    def draw(self, batches: pd.Index, rules: pd.DataFrame, alarms: pd.DataFrame) -> None:
        """Start at the change that an alarm found, unless the user has chosen another batch."""
        names, since = batches.tolist(), self._since.value
        if since == self._proposed or since not in names:
            change = start_of_change(alarms)
            since = self._proposed = change if change in names else names[0]
        self._since.options = names
        self._since.value = since
        self._use_table(self._table)
        self._in_use = rules["rule"][rules["in_use"]].item()
        show(self._restore, not rules["in_use"].iloc[-1])
        self._take_back.disabled = bool(rules["taken_back"].isna().sum() < 2)

    def _use_table(self, table: object) -> None:
        self._table = table
        for control in (self._target, self._remove):
            show(control, table is not None)

    def _remove_table(self) -> None:
        self._upload.forget()
        self._target.options = [None]
        self._use_table(None)

    def _take_table(self, file_name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        table, classes = read_quietly(source, options, notes), self._deployment.rule.classes_
        targets = [
            name
            for name, values in table.items()
            if values.notna().any() and values.dropna().isin(classes).all()
        ]
        if not targets:
            raise ValueError(
                f"No column of {file_name!r} holds the rule's classes. Give the table that "
                "the rule was trained on."
            )
        self._target.options, self._target.value = targets, targets[-1]
        self._use_table(table)
        self._notes.value = warning_messages(notes.all)
        self._say(f"The {len(table):,} rows of {file_name} will train too.", "note")

    def _train(self) -> None:
        with showing_warnings(self._notes):
            study = self._deployment.study(self._table, self._target.value, since=self._since.value)
        self.open_study(study, self._notes.value)
        if not study.trained:
            study.training.start()

    def _open_here(self, study: Study, _: str) -> None:
        self._close_study()
        bench = Workbench(study)
        bench.body.observe(lambda _: self._follow(bench), "children")  # its Data tab opens others
        self._follow(bench)

    def _follow(self, bench: Workbench) -> None:
        if bench.study is not None and bench.study is not self.study:
            self.study, old = bench.study, self._bench.children[:1]
            self._bench.children = [Adoption(bench.study, self._adopt), bench]
            close_all(old)

    def _close_study(self) -> None:
        if self.study is not None:
            self.study.training.pause()
        old, self._bench.children = self._bench.children, []
        close_all(old)

    def _adopt(self, study: Study) -> None:
        def adopt() -> None:
            self._deployment.adopt(study.model)
            self._say(f"Rule {self._deployment.rule.id} decides from the next batch on.", "note")
            self._changed()

        self._act(adopt)

    def _ask_to_take_back(self) -> None:
        question = f"Stop using rule {self._in_use}, and return to the one before?"
        take_back = partial(self._change, self._in_use, self._deployment.take_back)
        self._asking.ask(question, "Yes, take it back", take_back)

    def _change(self, seen: str, change: Callable[[], None]) -> None:
        self._asking.cancel()
        if self._deployment.rule.id != seen:
            self._changed()
            raise ValueError("Another rule has come into use meanwhile. Nothing was changed.")
        change()
        self._say(f"Rule {self._deployment.rule.id} is in use again.", "note")
        self._changed()


class Adoption(View):
    """Sets a study's rule against the one that was in use, beside the button that adopts it."""

    watches_training = ("state",)

    def __init__(self, study: Study, adopt: Callable[[Study], None]) -> None:
        self._verdict = w.HTML(layout={"flex": "1 1 300px"})
        self._adopt = button("Adopt this rule", "Decide the next batches by it")
        super().__init__(study, row(self._verdict, self._adopt).add_class("rw-next"))
        self.on(self._adopt, lambda: adopt(study))

    def missing(self) -> str:
        return (
            "The new rule is being trained." if self.study.training.running else super().missing()
        )

    def draw(self) -> None:
        self._verdict.value = f'<div role="status">{_verdict(self.study)}</div>'
        self._adopt.button_style = "" if self.study.threshold.lacks_guarantee else "primary"


def _verdict(study: Study) -> str:
    table = compare(study, [])
    own, asked = table.loc[OWN], study.threshold.constraint

    def figures(rule: pd.Series) -> str:
        cost, reviewed = number(rule["cost"]), percent(1 - rule["coverage"])
        return f"costs <b>{cost}</b> a case and reviews {reviewed}"

    if study.state.baseline is None:
        return f"On the test rows it {figures(own)}."
    verdict = "these answers can't tell them apart"
    if own["high"] < 0 or own["low"] > 0:
        verdict = "the new rule is cheaper" if own["high"] < 0 else "the old rule is cheaper"
    if study.threshold.lacks_guarantee:
        verdict = (
            "but the new rule's guarantee is not certified, so the cases that it covers go to "
            f"review. At half its bound, that takes about {audits_to_certify(study):,} more "
            "audits or outcomes. Or press Drop under Threshold, and do without it"
        )
    elif own["difference"] > 0 and asked is not None and asked.is_guarantee:
        verdict += ". Its guarantee rests on the audits, and with few it takes a cautious θ"
    return (
        f"On the test rows it {figures(own)}; the old rule {figures(table.loc[IN_USE])}. The "
        f"difference in cost is {number(own['low'])} to {number(own['high'])} (95%): {verdict}."
    )
