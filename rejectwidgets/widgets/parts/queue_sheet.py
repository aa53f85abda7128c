"""A deployment's queue as a workbook to take away, and the answers that come back in it."""

from collections.abc import Callable
from io import BytesIO

import ipywidgets as w

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.spreadsheets import read_sheet, write_rows
from rejectwidgets.widgets.parts.controls import Disclosure, button, row
from rejectwidgets.widgets.parts.panel import Panel, showing_warnings
from rejectwidgets.widgets.parts.table_upload import TableUpload
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.transfer import Download

_ABOUT = "Fill in the columns answer and note, and send the file back. It reserves no cases."


class QueueSheet(Disclosure):
    """Follows the desk's `blind` box, and hands each table of answers to `record`."""

    def __init__(
        self,
        panel: Panel,
        deployment: Deployment,
        blind: w.Checkbox,
        record: Callable[[object], object],
    ) -> None:
        self._deployment, self._blind, self._record = deployment, blind, record
        prepare = button("Prepare the queue", "Make a link to download the waiting cases")
        self._link, self._receipt, self._warnings = Download(), w.HTML(message(_ABOUT)), w.HTML()
        tooltip = "The queue, filled in"
        self._upload = TableUpload(panel, "Send answers…", tooltip, "answers", self._take)
        controls = row(prepare, self._link, self._upload.button, self._receipt)
        parts = controls, self._warnings, self._upload.details
        super().__init__("In a spreadsheet", "Answer many cases away from this page", *parts)
        panel.on(prepare, self._offer)
        panel.on(blind, lambda _: self._link.withdraw())

    def _offer(self) -> None:
        file = BytesIO()
        write_rows(self._deployment.queue(blind=self._blind.value), file, "xlsx")
        self._link.offer("queue.xlsx", file.getvalue())

    def _take(self, name: str, source: BytesIO, options: Options, notes: Notes) -> None:
        self._receipt.value = ""
        with showing_warnings(self._warnings):
            receipt = self._record(read_sheet(source, options, notes))
            notes.warn()
        self._upload.forget()
        self._link.withdraw()
        self._receipt.value = message(f"Answers of {name}: {receipt}.")
