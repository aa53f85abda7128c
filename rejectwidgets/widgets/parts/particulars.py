"""The picker's optional controls: `reviewer`, `positive` and `stakes`."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from rejectwidgets.core.labels import plain
from rejectwidgets.data.limits import MAX_CLASSES
from rejectwidgets.widgets.parts.controls import dropdown, row, show
from rejectwidgets.widgets.parts.own_scores import columns_of_labels, is_amount


class Particulars:
    """Three dropdowns. One that has nothing to offer is hidden."""

    def __init__(self) -> None:
        self.reviewer = dropdown("Reviewer's answers", "What a person answered on each row", 290)
        positive = dropdown(
            "Class that matters", "The one that a miss and a false alarm are of", 280
        )
        stakes = dropdown("Amount at stake", "The cost of a mistake is multiplied by it", 280)
        self._controls = {"reviewer": self.reviewer, "positive": positive, "stakes": stakes}
        self._values: dict[str, list[Any]] = {key: [None] for key in self._controls}
        self.box = row(*self._controls.values())

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of `Study`, as they are chosen now."""
        return {key: self._values[key][each.index or 0] for key, each in self._controls.items()}

    def offer(
        self, frame: pd.DataFrame, target: Hashable, asked: dict[str, Any], *, has_classes: bool
    ) -> None:
        """Start from the given arguments."""
        classes = frame[target].dropna().unique() if has_classes else []
        amounts = (n for n, cells in frame.items() if is_amount(cells) and not (cells < 0).any())
        offered = {
            "reviewer": columns_of_labels(frame, target),
            "positive": list(map(plain, classes)) if len(classes) <= MAX_CLASSES else [],
            "stakes": [name for name in amounts if name != target],
        }
        for key, choice in self._controls.items():
            values, chosen = [None, *offered[key]], asked.get(key)
            if isinstance(chosen, Mapping) and len(chosen) >= len(classes):
                chosen = next(iter(chosen.values())) if len({*chosen.values()}) == 1 else chosen
            place = next((i for i, value in enumerate(values) if _is(value, chosen)), len(values))
            self._values[key] = values = [*values, chosen][: max(place + 1, len(values))]
            unset = "automatic" if key == "positive" else "none"
            choice.options = [(_in_words(value, unset), i) for i, value in enumerate(values)]
            choice.index = place
            show(choice, len(values) > 1)


def _is(value: object, chosen: object) -> bool:
    return isinstance(chosen, Hashable) and value == chosen


def _in_words(value: object, unset: str) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} for {label}" for label, name in value.items())
    return unset if value is None else str(value) if isinstance(value, Hashable) else "as given"
