"""A button that sends a table, with the controls for how to read it."""

from collections.abc import Callable
from io import BytesIO

from rejectwidgets.data.reading.options import OPTION_NAMES, Notes, Options
from rejectwidgets.notices import InputError
from rejectwidgets.widgets.parts.controls import Disclosure, show
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.reading_options import ReadingOptions
from rejectwidgets.widgets.parts.transfer import Upload

Reader = Callable[[str, BytesIO, Options, Notes], None]  # the first is the file's name


class TableUpload:
    """Calls `read` with each file, and again when an option changes, until it is forgotten."""

    def __init__(self, panel: Panel, words: str, tooltip: str, noun: str, read: Reader) -> None:
        self.button, self._read = Upload(words, tooltip), read
        self.file: tuple[str, bytes] | None = None  # its name and content
        self._reading, self._is_busy = ReadingOptions(), False
        self.details = Disclosure(
            f"How to read the {noun}", "Its sheet, marks and more", self._reading.box
        )
        show(self.details, False)
        self.button.connect(panel, self._take)
        for field in self._reading.controls.values():
            panel.on(field, lambda _: self.read())

    def read(self, read: Reader | None = None) -> None:
        """Read the file again, or have another function do so."""
        if self.file is None or self._is_busy:  # listing the sheets changes a control
            return
        (name, content), notes, self._is_busy = self.file, Notes(), True
        try:
            (read or self._read)(
                name, BytesIO(content), Options(**self._reading.arguments()), notes
            )
        except InputError as error:
            if error.notice.arguments.keys() & OPTION_NAMES:
                self.details.toggle.value = True
            raise
        finally:
            self._reading.offer_sheets(notes.sheets)
            self._is_busy = False

    def forget(self) -> None:
        self.file = None
        self._reading.clear()
        show(self.details, False)

    def _take(self, name: str, content: bytes) -> None:
        self.forget()
        self.file = name, content
        show(self.details, True)
        self.read()
