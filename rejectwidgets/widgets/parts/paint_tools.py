"""The explorer's brush, eraser and paste, and the points as a file."""

from collections.abc import Callable, Hashable
from functools import partial
from io import BytesIO

import ipywidgets as w
import numpy as np
from scipy.spatial import KDTree

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.table import read_quietly
from rejectwidgets.data.writing import CsvWriter
from rejectwidgets.notices import InputError
from rejectwidgets.study import points
from rejectwidgets.study.dataset import Dataset
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import Disclosure, button, dropdown, row, show, toggle
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import message, shortened
from rejectwidgets.widgets.parts.theme import PALETTE
from rejectwidgets.widgets.parts.transfer import Download
from rejectwidgets.widgets.planes.regions import Window

RADII = {"one point": 0, "small": 20, "large": 45}  # in pixels
ERASER = -1  # in the place of a class's position
Spots = list[list[float]]  # in shares of the plot area


class PaintTools:
    """Each edit is one step of the study's history, and its model then follows by itself."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._labels: list[Hashable] = []  # that the brush offers
        self._offered: Dataset | None = None  # as a file
        self._canvas: Window | None = None
        self._last_stroke = 0.0  # until it hears of a stroke, the page draws that itself
        self.toggle = toggle("Draw points", "Paint, erase or paste points; the model follows")
        self.toggle.value = study.dataset.edited and not len(study.dataset.frame)
        show(self.toggle, points.has_points(study.state))
        self._tool = w.ToggleButtons(style={"button_width": "auto"}).add_class("rw-paints")
        self._size = dropdown("Brush", "Its size", 145, options=RADII, value=RADII["small"])
        self._clear = button("Erase all", "Start from nothing; Undo brings the points back")
        example = "Two numbers and a class in each row, as from a spreadsheet"
        self._text = w.Textarea(description="Paste here", placeholder=example, rows=3)
        self._add = button("Add these rows", "Rows without a class get the brush's")
        self._file, self._notes = Download(), w.HTML()
        self._table = Disclosure(
            "Paste or save points",
            "The points as a table",
            row(self._text, self._add, self._file),
            self._notes,
        )
        self.box = row(self._tool, self._size, self._clear, self._table)

    @property
    def is_on(self) -> bool:
        return bool(self.toggle.value)

    @property
    def brush(self) -> dict[str, object] | None:
        """What the page needs to show a stroke while it is made."""
        if not self.is_on:
            return None
        colour = None if self._tool.value == ERASER else self._tool.value % len(PALETTE)
        return {"colour": colour, "radius": self._size.value, "done": self._last_stroke}

    def canvas(self) -> Window:
        """Return the window to paint in, which stands still for as long as it holds the points."""
        spots = points.spots_of(self._study.dataset)
        if self._canvas is None or not self._canvas.holds(spots).all():
            self._canvas = Window.around(spots).widened(1.2)
        return self._canvas

    def widen(self) -> None:
        self._canvas = self.canvas().widened(1.5)

    def connect(self, panel: Panel) -> None:
        panel.on(self.toggle, self._switch)
        panel.on(self._clear, lambda: self._erase(np.arange(len(self._study.dataset.frame))))
        panel.on(self._add, self._paste)
        for control in (self._tool, self._size, self._table.toggle):
            panel.on(control, lambda _: None)

    def draw(self) -> None:
        show(self.box, self.is_on)
        if not self.is_on:
            return
        dataset, further = self._study.state.base, points.next_class(self._study.state)
        labels = [*dataset.classes.tolist(), *[further] * (further is not None)]
        names = [*(shortened(label, 16) for label in dataset.classes), "New class"][: len(labels)]
        options = (*zip(names, range(len(labels)), strict=True), ("Eraser", ERASER))
        if (labels, options) != (self._labels, self._tool.options):
            erasing, label = self._tool.value == ERASER, self._label
            self._labels, self._tool.options = labels, options
            self._tool.value = ERASER if erasing else labels.index(label) if label in labels else 0
        self._clear.disabled = not len(dataset.frame)
        if self._table.is_open and dataset is not self._offered:
            self._offered = dataset
            self._file.offer("points.csv", _as_csv(dataset))

    def stroke(
        self, window: Window, id: float, spots: Spots, reach: list[float]
    ) -> Callable[[], None]:
        """Return the edit, with the tool of this moment."""
        return partial(self._stroke, self._label, window, id, np.array(spots), reach)

    @property
    def _label(self) -> Hashable:
        """The brush's class; None for the eraser."""
        return None if self._tool.value in (None, ERASER) else self._labels[self._tool.value]

    def _switch(self, on: bool) -> None:
        try:
            if on:
                points.check_editable(self._study.state)
        except ValueError:
            self.toggle.value = False
            raise
        self._study.selected_case = self._canvas = None

    def _stroke(
        self, label: Hashable, window: Window, id: float, shares: np.ndarray, reach: list[float]
    ) -> None:
        self._last_stroke, study = id, self._study
        if not len(shares):  # the whole spray fell outside
            return
        if label is None:
            placed = window.shares(points.spots_of(study.dataset))
            distances, _ = KDTree(shares / reach).query(placed / reach)
            self._erase(np.flatnonzero(distances <= 1))
            return
        digits = 3 - np.floor(np.log10(window.size)).astype(int)  # finer than a pixel
        spots = np.column_stack([*map(np.round, window.spots(shares).T, digits)])
        study.change(points.painted(study.state, spots, label), "the stroke")

    def _erase(self, positions: np.ndarray) -> None:
        if len(positions):
            self._study.change(points.erased(self._study.state, positions), "the erasing")

    def _paste(self) -> None:
        if not self._text.value.strip():
            raise ValueError("There are no rows to add. Put them in the box “Paste here”.")
        notes, study = Notes(), self._study
        try:
            table = read_quietly(BytesIO(self._text.value.encode()), Options(), notes)
        except InputError as error:  # its remedy is an option for files
            remedy = "Write each row like this: 1250, 0.5, name of the class"
            raise ValueError(f"{error.notice.cause} {remedy}") from error
        label = self._labels[max(self._tool.value, 0)]
        state = points.pasted(study.state, table, label)
        self._text.value, self._canvas = "", self._canvas if len(study.dataset.frame) else None
        study.change(state, "the paste")
        self._notes.value = "".join(message(n.cause) for n in notes.all if n.kind != "header")


def _as_csv(dataset: Dataset) -> bytes:
    frame, file = dataset.frame, BytesIO()
    is_named = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    CsvWriter(file).write(frame.reset_index(allow_duplicates=True) if is_named else frame)
    return file.getvalue()
