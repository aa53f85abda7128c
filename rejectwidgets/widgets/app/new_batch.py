"""Send a deployment its next file of cases, and take the decisions away."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import PurePath

import ipywidgets as w
import pandas as pd

from rejectwidgets.core.capacity import share_capacity
from rejectwidgets.data.names import loosely, made_unique
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.source import open_table
from rejectwidgets.data.writing import write_sheet
from rejectwidgets.deployment.alarms import unusual_rate
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.intake import batch_of_cells, frame_of_cells
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.scoring import Scorer, Tally
from rejectwidgets.widgets.parts.controls import button, control, dropdown, row, show
from rejectwidgets.widgets.parts.new_cases import account, offer_decided
from rejectwidgets.widgets.parts.number_field import typed_number
from rejectwidgets.widgets.parts.panel import Panel, showing_warnings
from rejectwidgets.widgets.parts.table_upload import TableUpload
from rejectwidgets.widgets.parts.text import heading, message
from rejectwidgets.widgets.parts.transfer import Download

_ABOUT = "A table with the columns that the rule reads. You see it before anything is recorded."
_ABOUT_AUDITS = (
    "Audits are cases that the rule decides and a person checks too, drawn at random. They show "
    "how often it is really wrong."
)


class NewBatch(Panel):
    """A batch can't be taken back, so a file is previewed first.

    `settings` are those of the last batch, and `acted` is called with them after each action.
    """

    def __init__(
        self,
        deployment: Deployment,
        settings: dict[str, str],
        acted: Callable[[dict[str, str]], None],
    ) -> None:
        super().__init__()
        self._deployment, self._settings, self._acted = deployment, settings, acted
        tooltip = "Send a table from this computer"
        self._upload = TableUpload(self, "Send new cases…", tooltip, "new cases", self._preview)
        self._name = control(w.Text, "Batch name", "Such as the week", 260)
        self._ids = dropdown("Case ids", "Outcomes that you send later name the cases by it", 260)
        self._capacity = control(
            w.Text, "Most cases to review", "Doubtful cases and audits together", 240,
            value=settings.get("capacity", ""), placeholder="no limit",
        )  # fmt: skip
        self._audit = control(
            w.Text, "Audit share (%)", _ABOUT_AUDITS, 190, value=settings.get("audit", "2")
        )
        record = button("Decide and record", "This can't be taken back", button_style="primary")
        self._shortfall, self._tally = w.HTML(), Tally()
        self._form = w.VBox(
            [
                row(self._name, self._ids, self._capacity, self._audit),
                w.HTML(message(_ABOUT_AUDITS)),
                self._shortfall,
                row(record),
            ],
            layout={"display": "none"},
        )
        self._outcome, self._warnings, self._link = w.HTML(), w.HTML(), Download()
        self._batch = dropdown("Batch", "A batch that is recorded", 260)
        self._kind = dropdown("as", "The kind of file", 90, options=["xlsx", "csv"])
        prepare = button("Prepare the decisions", "Make a link to download them")
        self._earlier_link = Download()
        self._previewed: str | None = None  # the id of the rule that the preview is of
        earlier = row(self._batch, self._kind, prepare, self._earlier_link)
        self._earlier = w.VBox([w.HTML(heading("Earlier batches")), earlier])
        self.body.children = [
            w.HTML(heading("This week's file", _ABOUT)),
            row(self._upload.button),
            self._outcome,
            self._warnings,
            self._form,
            self.status,
            self._link,
            self._upload.details,
            self._earlier,
        ]
        self.children = [self._style, self.body]
        self.on(record, partial(self._upload.read, self._record))
        self.on(prepare, self._offer_earlier)
        for choice in (self._batch, self._kind):
            self.on(choice, lambda _: self._earlier_link.withdraw())
        for limit in (self._capacity, self._audit):
            limit.observe(lambda _: self._show_shortfall(), "value")
        self.refresh()

    @property
    def is_previewing(self) -> bool:
        return self._form.layout.display != "none"

    def _after_action(self) -> None:
        with self._reporting():
            self._acted(self._settings)

    def refresh(self) -> None:
        names = self._deployment.summary().index.tolist()[::-1]
        if tuple(names) != self._batch.options:
            with self._quietly():
                self._batch.options, self._batch.index = names, 0
            self._earlier_link.withdraw()
        show(self._earlier, bool(names))

    def _preview(self, name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        self._link.withdraw()
        self._outcome.value = self._warnings.value = ""
        show(self._form, False)
        scorer, tally = Scorer(self._deployment.rule), Tally()
        with open_table(source, options, notes) as table:
            [(cells, _)] = scorer.score([table.whole()], table.converter, tally)
        ids, usual = _could_name_cases(cells, scorer.rule), self._settings.get("ids")
        self._ids.options = [*zip(ids, ids, strict=True), ("none: number the rows", "")]
        self._ids.value = usual if usual in (*ids, "") else (*ids, "")[0]
        self._name.value = made_unique([*map(str, self._batch.options), PurePath(name).stem])[-1]
        self._outcome.value = account(scorer, name, tally, notes) + _surprise(scorer.rule, tally)
        self._previewed, self._tally = scorer.rule.id, tally
        self._show_shortfall()
        show(self._form, True)

    def _show_shortfall(self) -> None:
        tally, words = self._tally, ""
        with suppress(ValueError):  # a number that is half typed; recording refuses it
            capacity, audit = self._limits()
            n_reviewed, _ = share_capacity(tally.n_rows, tally.n_rejected, audit, capacity)
            if forced := tally.n_rejected - n_reviewed:
                words = (
                    f"There is no room for {forced:,} of the doubtful cases, so the rule will "
                    "decide them. To have them seen, raise “Most cases to review”."
                )
        self._shortfall.value = message(words, "warning")

    def _record(self, name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        rule, batch, ids = self._deployment.rule, self._name.value.strip(), self._ids.value or None
        capacity, audit = self._limits()
        if not batch:
            raise ValueError("“Batch name” is empty. Type one, such as the week.")
        if rule.id != self._previewed:
            self._preview(name, source, options, notes)
            raise ValueError(
                "Another rule has come into use, so nothing was recorded. The figures above are "
                "now its own. Press Decide and record again."
            )

        def decide(cells: Chunk, rows: pd.DataFrame) -> pd.DataFrame:
            cases = batch_of_cells(rule, cells, rows, ids)
            decided = self._deployment.decide(cases, batch, capacity=capacity, audit=audit)
            return decided if ids else decided.assign(case=decided.index)

        with showing_warnings(self._warnings), open_table(source, options, notes) as table:
            offer_decided(Scorer(rule, whole=decide), name, table, self._link)
        counts = self._deployment.summary().rename(str).loc[batch]
        self._outcome.value = message(
            f"Batch {batch} is recorded: {counts['cases']:,.0f} cases, of which "
            f"{counts['rejected']:,.0f} doubtful ones and {counts['audited']:,.0f} audits go to "
            "review.",
            "answer",
        )
        show(self._form, False)
        self._upload.forget()
        self.refresh()
        self._settings = {"capacity": self._capacity.value, "audit": self._audit.value}
        self._settings["ids"] = ids or ""

    def _limits(self) -> tuple[int | None, float]:
        audit = typed_number(self._audit.value.rstrip("% "), "“Audit share (%)”")
        if not 0 <= audit <= 100:
            raise ValueError(f"“Audit share (%)” is {audit:g}. Type a number from 0 to 100.")
        if not self._capacity.value.strip():
            return None, audit / 100
        most = typed_number(self._capacity.value, "“Most cases to review”", whole=True)
        if most < 0 or not most.is_integer():
            raise ValueError("Type a whole number in “Most cases to review”, or leave it empty.")
        return int(most), audit / 100

    def _offer_earlier(self) -> None:
        decided, file = self._deployment.decisions(self._batch.value), BytesIO()
        if decided.index.name not in decided.columns:
            decided = decided.reset_index()
        self._say(str(write_sheet(decided, file, self._kind.value) or ""), "warning")
        self._earlier_link.offer(f"{self._batch.value}-decided.{self._kind.value}", file.getvalue())


def _surprise(rule: DecisionRule, tally: Tally) -> str:
    """Say beforehand what an alarm would say, since a faulty batch is recorded for good."""
    if not (tally.n_rows and (usual := rule.tuning_counts)):
        return ""
    words = unusual_rate(tally.n_rejected, tally.n_rows, usual["rejected"], usual["rows"])
    return words and message(f"{words} Check the file before you record it.", "warning")


def _could_name_cases(cells: Chunk, rule: DecisionRule) -> list[str]:
    read = set(map(loosely, rule.schema.names))
    return [
        str(name)
        for name, column in frame_of_cells(cells).items()
        if loosely(name) not in read and not column.hasnans and column.is_unique
    ]
