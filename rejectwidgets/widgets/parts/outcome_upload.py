"""Send a deployment a file of outcomes."""

from io import BytesIO

import ipywidgets as w

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.spreadsheets import read_sheet
from rejectwidgets.widgets.parts.controls import row, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.reading_options import ReadingOptions, as_control
from rejectwidgets.widgets.parts.text import message
from rejectwidgets.widgets.parts.transfer import Upload


class OutcomeUpload:
    """A button and its receipt. The reading options show only while a file is refused."""

    def __init__(self, deployment: Deployment, panel: Panel) -> None:
        self._deployment = deployment
        self._refused: tuple[str, bytes] | None = None  # its name and content
        upload = Upload("Send outcomes…", "A table of case ids and a column named outcome")
        self._receipt, self._reading = w.HTML(), ReadingOptions()
        self._details = w.Accordion([self._reading.box], titles=["How to read the outcomes"])
        self.box = w.VBox([row(upload, self._receipt), self._details])
        show(self._details, False)
        upload.connect(panel, self._record)
        for field in self._reading.controls.values():
            panel.on(field, lambda _: self._record(*self._refused) if self._refused else None)

    def _record(self, name: str, content: bytes) -> None:
        self._refused, self._receipt.value, notes = (name, content), "", Notes()
        show(self._details, True)
        try:
            sheet = read_sheet(BytesIO(content), Options(**self._reading.arguments()), notes)
        finally:
            self._reading.offer_sheets(notes.sheets)
        receipt = self._deployment.record_outcomes(sheet)
        self._refused = None
        self._reading.clear()
        show(self._details, False)
        doubts = (message(notice.text(as_control), "warning") for notice in notes.all)
        self._receipt.value = message(f"Outcomes of {name}: {receipt}.") + "".join(doubts)
