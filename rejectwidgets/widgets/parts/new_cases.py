"""Decide an uploaded table with a rule, as `rejectwidgets decide` does."""

from io import BytesIO
from pathlib import PurePath

import ipywidgets as w

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.source import TableSource, open_table
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.scoring import KINDS, Scorer, Tally
from rejectwidgets.widgets.parts.controls import button, row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.table_upload import TableUpload
from rejectwidgets.widgets.parts.text import message, percent, warning_messages
from rejectwidgets.widgets.parts.transfer import Download


class NewCases(Panel):
    """Takes a table, and offers it again with a decision beside each row."""

    def __init__(self) -> None:
        super().__init__()
        self._rule: DecisionRule | None = None
        tooltip = "Send a table of new cases from this computer"
        self._upload = TableUpload(self, "Decide a file", tooltip, "new cases", self._decide)
        self._again = button("Decide it again", "Decide the same table with the present rule")
        self._link, self._outcome = Download(), w.HTML()
        controls = row(self._upload.button, self._again, self._link)
        self.body.children = [controls, self._outcome, self._upload.details]
        show(self._again, False)
        self.on(self._again, self._upload.read)

    def use(self, rule: DecisionRule) -> None:
        """Take another rule, and withdraw the decisions of the last."""
        if rule is not self._rule:
            self._rule = rule
            self._link.withdraw()
            self._outcome.value = message("The rule has changed." if self._upload.file else "")
            show(self._again, self._upload.file is not None)

    def _decide(self, name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        if self._rule is None:
            return
        self._link.withdraw()
        show(self._again, False)
        scorer, self._outcome.value = Scorer(self._rule), message(f"Deciding {name}…")
        try:
            with open_table(source, options, notes) as table:
                tally = offer_decided(scorer, name, table, self._link)
        finally:
            self._outcome.value = ""
        self._outcome.value = account(scorer, name, tally, notes)


def offer_decided(scorer: Scorer, name: str, table: TableSource, link: Download) -> Tally:
    """Link to the table with its decisions, in the format that it came in."""
    path, decided = PurePath(name), BytesIO()
    kind = path.suffix.lower() if path.suffix.lower() in KINDS else ".csv"
    tally = scorer.write(table, decided, kind)
    link.offer(f"{path.stem}-decided{kind}", decided.getvalue())
    return tally


def account(scorer: Scorer, name: str, tally: Tally, notes: Notes) -> str:
    """Say how many rows go to review, and what is doubtful about the file."""
    share = f" ({percent(tally.n_rejected / tally.n_rows)})" if tally.n_rows else ""
    summary = f"{name}: {tally.n_rows:,} rows, {tally.n_rejected:,} of them for review{share}."
    notices = [*scorer.rule.notices, *scorer.departures(tally), *notes.all]
    return message(summary) + warning_messages(notices)
