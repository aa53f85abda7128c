"""Decide an uploaded table with a rule, as `rejectwidgets decide` does."""

from io import BytesIO
from pathlib import PurePath

import ipywidgets as w

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.source import open_table
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.scoring import KINDS, Scorer
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.reading_options import ReadingOptions, as_control
from rejectwidgets.widgets.parts.text import message, percent
from rejectwidgets.widgets.parts.transfer import Download, Upload


class NewCases(Panel):
    """Takes a table, and offers it again with a decision beside each row."""

    def __init__(self) -> None:
        super().__init__()
        self._rule: DecisionRule | None = None
        self._file: tuple[str, bytes] | None = None  # its name and content
        self._upload = Upload("Decide a file", "Send a table of new cases from this computer")
        self._again = button("Decide it again", "Decide the same table with the present rule")
        self._link, self._outcome, self._reading = Download(), w.HTML(), ReadingOptions()
        self._details = w.Accordion([self._reading.box], titles=["How to read the new cases"])
        controls = row(self._upload, self._again, self._link)
        self.body.children = [controls, self._outcome, self._details]
        show(self._again, False)
        show(self._details, False)
        self._upload.connect(self, self._take)
        self.on(self._again, self._decide)
        for field in self._reading.controls.values():
            self.on(field, lambda _: self._decide())

    def use(self, rule: DecisionRule) -> None:
        """Take another rule, and withdraw the decisions of the last."""
        if rule is not self._rule:
            self._rule = rule
            self._link.withdraw()
            self._outcome.value = message("The rule has changed." if self._file else "")
            show(self._again, self._file is not None)

    def _take(self, name: str, content: bytes) -> None:
        self._file = name, content
        with self._quietly():
            self._reading.clear()
        show(self._details, True)
        self._decide()

    def _decide(self) -> None:
        if self._rule is None or self._file is None:
            return
        self._link.withdraw()
        show(self._again, False)
        name, content = self._file
        path, scorer = PurePath(name), Scorer(self._rule)
        kind = path.suffix.lower() if path.suffix.lower() in KINDS else ".csv"
        notes, decided = Notes(), BytesIO()
        self._outcome.value = message(f"Deciding {path}…")
        try:
            options = Options(**self._reading.arguments())
            with open_table(BytesIO(content), options, notes) as table:
                tally = scorer.write(table, decided, kind)
        finally:
            self._outcome.value = ""
        self._link.offer(f"{path.stem}-decided{kind}", decided.getvalue())
        share = f" ({percent(tally.n_rejected / tally.n_rows)})" if tally.n_rows else ""
        summary = f"{path}: {tally.n_rows:,} rows, {tally.n_rejected:,} of them for review{share}."
        notices = [*self._rule.notices, *scorer.departures(tally), *notes.all]
        doubts = (message(notice.text(as_control), "warning") for notice in notices)
        self._outcome.value = message(summary) + "".join(doubts)
