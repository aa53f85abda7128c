"""Why cases are rejected, over all of them: of which kinds, and by which columns."""

from collections import Counter

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import KINDS, rejection_kinds, runner_up
from rejectwidgets.rule.explanation import rejection_shares, why_unexplained
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import NamedRows
from rejectwidgets.widgets.parts.controls import column, row, show
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.text import message, name, percent, table
from rejectwidgets.widgets.parts.theme import BLUE
from rejectwidgets.widgets.parts.view import View

MOST_BARS, MOST_PAIRS = 10, 5
MOST_EXPLAINED = 100  # rejected rows; fewer of a wide table, as the work grows with its square
WIDEST_IN_FULL, FEWEST_EXPLAINED = 30, 5


class Reasons(View):
    """The kinds of the rejections, the labels most often torn between, and the columns behind them.

    A column's share is its mean Shapley value in the rejection itself, against accepted rows, so
    the shares sum to 100%. A column of stakes has one too. Up to 100 rejected rows are explained;
    under folds, by the final model.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> rw.Reasons(study)
    Reasons()
    """

    watches_training = ("state",)

    def __init__(self, study: Study) -> None:
        self.part_picker = part_picker(study)
        self._count, self._kinds, self._note = w.HTML(), w.HTML(), w.HTML()
        self._chart = NamedRows("% of the rejections", basis=380, name_letters=24)
        self._bars = self._chart.line(BLUE, stroke_width=11, labels=["due to the column"])
        super().__init__(
            study,
            row(self.part_picker, self._count),
            row(column(self._kinds, basis=380, grow=0), self._chart.box),
            self._note,
        )
        self._redraw_on(self.part_picker)

    def draw(self) -> None:
        """Count the kinds, and share the rejections out among the columns."""
        part = self.part_picker.value
        decisions = self.study.state.decisions(part)
        n_rejected, n_rows = int(decisions.rejected.sum()), len(decisions.rejected)
        self._count.value = f"{n_rejected:,} of these {n_rows:,} rows are rejected."
        self._kinds.value = _kinds_table(decisions) if n_rejected else ""
        show(self._chart.box, False)
        self._note.value = message(self._draw_columns())

    def _draw_columns(self) -> str:
        """Return a note on the chart, or on why there is none."""
        study, rule = self.study, self.study.model
        if cause := why_unexplained(rule.predictor):
            return cause
        if study.training.state == "running":
            return "The columns' shares are worked out when training stops."
        by_folds, part = study.dataset.trains_folds, self.part_picker.value
        rows = study.state.trained.rows.iloc[study.dataset.positions(part)]
        rejected = (rule.decisions(rows) if by_folds else study.state.decisions(part)).rejected
        whose = "The final model, which was trained on these rows," if by_folds else "The model"
        if not rejected.any():
            return f"{whose} rejects none. Lower θ or the reject cost to send cases to review."
        if rejected.all():
            return f"{whose} rejects all, so no column sets them apart. Raise θ or the reject cost."
        most = MOST_EXPLAINED * min(WIDEST_IN_FULL / len(rule.columns), 1) ** 2
        size = min(max(int(most), FEWEST_EXPLAINED), rejected.sum())
        sample = rows[rejected].sample(size, random_state=0)
        shares = 100 * rejection_shares(rule.schema, rule.decisions, sample, rows[~rejected])
        shown, chart = shares.sort_values(ascending=False, kind="stable")[:MOST_BARS], self._chart
        chart.draw_ranges(self._bars, pd.Series(0, shown.index), shown)
        chart.caption(self.part_picker.value)
        show(chart.box, True)
        rest = f" The {len(shares) - len(shown):,} other columns have {100 - shown.sum():.0f}%."
        return (
            f"{whose} rejects {rejected.sum():,}. The bars share out what sets "
            f"{'them' if size == rejected.sum() else f'a random {size} of them'} apart from "
            f"accepted rows.{rest if len(shares) > len(shown) else ''}"
        )


def _kinds_table(decisions: Decisions) -> str:
    kinds, n_rejected = rejection_kinds(decisions), decisions.rejected.sum()

    def counted(head: str, counts: list[tuple[str, int]]) -> str:
        lines = [[words, f"{n:,}", percent(n / n_rejected)] for words, n in counts]
        return table([head, "cases", "share"], lines)

    html = counted("kind", [(words, n) for k, words in KINDS.items() if (n := sum(kinds == k))])
    pairs = np.sort(np.c_[decisions.cases.label, runner_up(decisions)][kinds == "torn"])
    if len(decisions.predictions.known_classes) == 2 or not len(pairs):
        return html
    commonest = Counter(map(tuple, pairs.tolist())).most_common(MOST_PAIRS)
    named = [(" and ".join(map(name, decisions.classes[list(p)])), n) for p, n in commonest]
    return f"{html}<br>{counted('most often torn between', named)}"
