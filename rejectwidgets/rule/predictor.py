"""Rows to predictions. Cells that the model doesn't know are averaged over typical ones."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.columns.background import hybrids, independent_rows, pooled
from rejectwidgets.columns.column import Cell
from rejectwidgets.columns.rows import Rows
from rejectwidgets.columns.table import Columns
from rejectwidgets.data.names import select_columns
from rejectwidgets.rule.model import Model

BATCH_CELLS = 2_000_000
# A date that has run on takes these quantiles of the train rows': mostly late ones, and few, as
# every new row has such a date.
LATE_QUANTILES = 1 - ((np.arange(6) + 0.5) / 6) ** 2
MATTERS = 0.1  # the share of the variance of a row's class that its unknown cells would explain
CLASH = 0.1  # the variance of a row's probabilities where two draws in 24 reverse a sure answer
MOST_NAMED = 3
_WORDS = {
    Cell.LATER: "is later than in any train row",
    Cell.BLANK: "is blank",
    Cell.UNSEEN: "has a value that is new or rare",
    Cell.FAR: "is far out of range",
}


@dataclass(frozen=True, eq=False)
class Predictor:
    """The part of a rule that no cost changes. `columns` are those that the model reads."""

    columns: Columns
    model: Model
    background: pd.DataFrame | None
    _telling: dict[int, bool] = field(default_factory=dict, init=False)

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the model's columns of rows that were read."""
        return select_columns(rows, self.columns.names)

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.columns.inputs(rows)

    def predict(self, rows: pd.DataFrame | Rows, inputs: pd.DataFrame | None = None) -> Predictions:
        """Predict rows that were read; `inputs` are theirs, where they are at hand.

        A row with unknown cells is marked as far, for a person to see, where most cells are
        unknown, they swing its answer, a new category matters, or there is nothing to average.
        """
        read = self.columns.rows_of(rows)
        odd, cells = read.unknown()
        if not len(odd):
            return self.model.predict(self.columns.inputs(read) if inputs is None else inputs)
        rows, rest = read.frame, np.delete(np.arange(len(read)), odd)
        known = self.model.predict(
            self.inputs(rows.iloc[rest]) if inputs is None else inputs.iloc[rest]
        )
        proba, far = np.empty((len(rows), len(known.classes))), np.zeros(len(rows), bool)
        proba[rest], far[rest] = known.proba, False if known.far is None else known.far
        variances, has_run_on = np.ones((len(odd), 2)), cells.max(axis=1) == Cell.LATER
        if (background := self.typical) is None:
            proba[odd], far[odd] = self._guessed(rows.iloc[odd]), True
        else:
            for late in np.unique(has_run_on):
                donors, chosen = self._donors(background, late), np.flatnonzero(has_run_on == late)
                step = max(BATCH_CELLS // (len(donors) * max(rows.shape[1], 20)), 1)
                for part in (chosen[k : k + step] for k in range(0, len(chosen), step)):
                    at, unknown = odd[part], cells[part] >= Cell.LATER
                    drawn = self._drawn(rows.iloc[at], unknown, background, donors)
                    proba[at], far[at], variances[part] = _summary(drawn, len(part))
        # The figures were measured on known shops and customers, and say nothing of a new one.
        matters, unseen = _matters(variances), cells == Cell.UNSEEN
        telling = [j for j in np.flatnonzero(unseen.any(axis=0)) if self._is_telling(int(j))]
        far[odd] |= (matters & unseen.any(axis=1)) | unseen[:, telling].any(axis=1)
        # Typical cells may not suit a row's others, so a mean of clashing answers is no estimate.
        far[odd] |= _mostly_unknown(cells) | (variances[:, 0] > CLASH)
        causes, named = np.full(len(rows), "", dtype=object), matters | far[odd] | ~has_run_on
        causes[odd[named]] = _causes(self.columns, cells[named])
        marked = None if known.far is None and not far.any() else far
        return replace(known, proba=proba, far=marked, unknown=causes, index=rows.index)

    @cached_property
    def typical(self) -> pd.DataFrame | None:
        """The background, or rows from the profiles; None where the model refuses those."""
        rows = independent_rows(self.columns) if self.background is None else self.background
        try:
            if rows is not None and not self.columns.encodes:
                self.model.predict(self.columns.inputs(rows))
        except ValueError:  # as an encoder does that insists on ids which the rule doesn't keep
            return None
        return rows

    def _guessed(self, rows: pd.DataFrame) -> np.ndarray | float:
        if self.columns.encodes:  # which fills the gaps
            return self.model.predict(self.inputs(rows)).proba
        return 1 / len(self.model.classes)

    def _donors(self, background: pd.DataFrame, late: bool) -> np.ndarray:
        """Return the background row that each cell of each draw comes from."""
        if not late:
            return np.indices(background.shape)[0]
        donors = []
        for column, cells in self.columns.paired(background):
            keys = column.keys(cells)
            places = LATE_QUANTILES * np.count_nonzero(~np.isnan(keys))
            donors.append(keys.argsort(kind="stable")[places.astype(int)])
        return np.column_stack(donors)

    def _drawn(
        self, rows: pd.DataFrame, unknown: np.ndarray, background: pd.DataFrame, donors: np.ndarray
    ) -> Predictions:
        """Predict each row once for every draw of its unknown cells."""
        own = np.arange(len(rows))[:, None, None]
        sources = np.where(unknown[:, None], len(rows) + donors, own).reshape(-1, rows.shape[1])
        drawn = hybrids(self.columns, pooled(rows, background), sources)
        return self.model.predict(self.columns.inputs(drawn))

    def _is_telling(self, place: int) -> bool:
        """Tell whether a column matters to typical rows as a whole."""
        if (background := self.typical) is None:
            return True
        if place not in self._telling:
            donors, places = np.indices(background.shape)
            drawn = self._drawn(background, places == place, background, donors)
            *_, variances = _summary(drawn, len(background))
            self._telling[place] = bool(_matters(variances.mean(axis=0)))
        return self._telling[place]


def _summary(drawn: Predictions, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's mean probabilities, whether most of its draws are far, and two variances.

    Those are of its probabilities over the draws, and of its class.
    """
    each = drawn.proba.reshape(n_rows, -1, len(drawn.classes))
    mean, far = each.mean(axis=1), np.zeros(len(drawn)) if drawn.far is None else drawn.far
    variances = np.column_stack([each.var(axis=1).sum(axis=1), (mean * (1 - mean)).sum(axis=1)])
    return mean, far.reshape(n_rows, -1).mean(axis=1) > 0.5, variances


def _matters(variances: np.ndarray) -> np.ndarray:
    return variances[..., 0] > MATTERS * variances[..., 1] + 1e-9


def _mostly_unknown(cells: np.ndarray) -> np.ndarray:
    """Usual gaps and dates that run on count for neither side."""
    strange = ((cells == Cell.NEAR) | (cells > Cell.LATER)).sum(axis=1)
    n_known = (cells == Cell.KNOWN).sum(axis=1)
    is_broken = (cells > Cell.LATER).any(axis=1)
    return (is_broken & (strange > n_known)) | (strange + n_known == 0)


def _causes(columns: Columns, cells: np.ndarray) -> np.ndarray:
    """Name each row's unknown cells, in words."""
    patterns, places = np.unique(
        np.where(cells < Cell.LATER, 0, cells), axis=0, return_inverse=True
    )
    texts = []
    for pattern in patterns:
        order = np.argsort(-pattern, kind="stable")[: np.count_nonzero(pattern)]
        words = [f"{columns.names[j]!r} {_WORDS[Cell(pattern[j])]}" for j in order[:MOST_NAMED]]
        more = f", and {len(order) - MOST_NAMED:,} more" if len(order) > MOST_NAMED else ""
        texts.append(", ".join(words) + more)
    return np.array(texts, dtype=object)[places.ravel()]
