"""A page of cases as a grid of their pictures."""

from collections.abc import Iterable

import ipywidgets as w

from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.case_card import CaseCard, Render
from rejectwidgets.widgets.parts.controls import show


class CaseGrid(w.Box):
    """A tile for each of `picks`: a button, which covers its tile."""

    def __init__(self, render: Render | None, size: int) -> None:
        self.picks = [w.Button(layout={"width": "auto"}) for _ in range(size)]
        self._cards = [CaseCard(render, tile=True) for _ in range(size)]
        self._captions = [w.HTML() for _ in range(size)]
        tiles = zip(self._cards, self.picks, self._captions, strict=True)
        super().__init__([w.VBox(parts) for parts in tiles])
        self.add_class("rw-tiles")

    def draw(self, study: Study, positions: Iterable[int], captions: Iterable[str]) -> None:
        """Load these rows' pictures, and no others. The captions are HTML."""
        cases = list(zip(positions, captions, strict=True))
        for i, tile in enumerate(self.children):
            position, self._captions[i].value = cases[i] if i < len(cases) else (None, "")
            self._cards[i].show_case(study, position)
            show(tile, position is not None)
