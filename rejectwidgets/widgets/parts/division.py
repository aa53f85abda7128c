"""The picker's controls for how a study divides its rows: `folds`, `group` and `time`."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as w
import pandas as pd
from pandas.api.types import infer_dtype

from rejectwidgets.widgets.parts.controls import dropdown, row, show
from rejectwidgets.widgets.parts.text import message, shortened

_FEW_ROWS, _PROPOSED_FOLDS = 1000, 5
_LEAST_GROUPS = 10  # with fewer, a column is a category, and a part would get one or two of them
_WORDS = {"group": "keeping each {} together", "time": "in order of {}", "split": "as {} says"}


class Division:
    """Two dropdowns, and advice for a small table."""

    def __init__(self) -> None:
        self._folds = dropdown("Test by", "How the rows are used to judge the model", 170)
        self.by = dropdown("Divide", "Keep a customer's rows together, or test on the latest", 300)
        self._advice = w.HTML()
        self._ways: list[dict[str, Any]] = [{}]
        self.box = row(self._folds, self.by, self._advice)

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of `Study`, as they are chosen now."""
        way = self._ways[self.by.index or 0]
        folds = None if "split" in way else self._folds.value
        return dict.fromkeys(_WORDS) | way | {"folds": folds}

    def offer(self, frame: pd.DataFrame, target: Hashable, asked: dict[str, Any]) -> None:
        """Start from the given arguments; where they leave it open, a small table gets folds."""
        n_rows, is_small = len(frame), len(frame) < _FEW_ROWS and asked.get("split") is None
        folds = asked.get("folds", _PROPOSED_FOLDS if is_small else None)
        counts = sorted({_PROPOSED_FOLDS, 10, folds or 10})
        self._folds.options = [("one split", None), *((f"{n} folds", n) for n in counts)]
        self._folds.index = counts.index(folds) + 1 if folds else 0
        chosen = {key: asked[key] for key in _WORDS if asked.get(key) is not None}
        self._ways = [{}, *_ways(frame, target)]
        if chosen not in self._ways:
            self._ways.append(chosen)
        self.by.options = [(_in_words(way), place) for place, way in enumerate(self._ways)]
        self.by.index = self._ways.index(chosen)
        show(self._folds, "split" not in chosen)
        show(self.by, len(self._ways) > 1)
        advice = f"One split would judge the model on only some of the {n_rows:,} rows."
        self._advice.value = message(f"{advice} Folds use them all." if is_small else "")


def _ways(frame: pd.DataFrame, target: Hashable) -> list[dict[str, Any]]:
    """List the columns of dates, and those that could name a customer or a patient."""
    full = [(n, column) for n, column in frame.items() if n != target and not column.hasnans]
    times = [{"time": name} for name, column in full if column.dtype.kind == "M"]
    named = ((n, c) for n, c in full if infer_dtype(c) in ("string", "integer", "categorical"))
    return times + [{"group": n} for n, c in named if _LEAST_GROUPS <= c.nunique() < len(c)]


def _in_words(way: dict[str, Any]) -> str:
    return (
        ", ".join(_WORDS[key].format(shortened(name)) for key, name in way.items()) or "at random"
    )
