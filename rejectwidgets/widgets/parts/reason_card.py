"""Why one case was decided as it was: a sentence, and a bar for each column that mattered most."""

import ipywidgets as w
import numpy as np
import pandas as pd

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.reasons import runner_up, sentences
from rejectwidgets.analysis.wording import written
from rejectwidgets.rule import explanation
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.text import message, name, table, text
from rejectwidgets.widgets.parts.theme import GREY, class_colour

MOST_BARS = 5
BARS = "Bars: how far each column pushes this case toward a class (log-odds)."
FROM_THE_FINAL_MODEL = "The sentence is from the case's fold, and the bars from the final model."


class ReasonCard(w.HTML):
    """Shows one case's reasons. It is plain HTML, so a screen reader gets every figure."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("rw-reasons")
        self._shown: object = None

    def show_case(self, study: Study, position: int, part: str = "all") -> None:
        """Explain a row of ``study.dataset.frame``, as it is decided in a part that holds it."""
        if (study.state, position, part) == self._shown:
            return
        self.clear()
        dataset = study.dataset
        decisions = study.state.decisions(part).take(dataset.positions(part) == position)
        card = f'<div role="status">{text(sentences(decisions)[0])}</div>'
        card += _bars(study.model, dataset.frame.iloc[[position]], decisions, figures=True)
        out_of_fold = dataset.trains_folds and part in ("tuning", "test")
        self.value = card + message(FROM_THE_FINAL_MODEL if out_of_fold else "")
        self._shown = study.state, position, part

    def clear(self) -> None:
        self.value, self._shown = "", None


def bars_alone(rule: DecisionRule, row: pd.DataFrame) -> str:
    """Draw a case's reasons with no sentence or figure that says how sure the model is."""
    return _bars(rule, row, rule.decisions(rule.schema.read(row)), figures=False)


def _bars(rule: DecisionRule, row: pd.DataFrame, decisions: Decisions, figures: bool) -> str:
    if explanation.why_unexplained(predictor := rule.predictor):
        return ""
    row = predictor.columns.read(row)
    explained = explanation.log_odds_parts(predictor, row, decisions)
    parts, [start] = explained.to_numpy()[0], explained.attrs["start"]
    shown = explanation.largest(parts, MOST_BARS)
    if not len(shown):
        return message("No column sets this case apart from a typical row.")
    # The later class is on the right whatever was decided, as on the explorer's axis.
    label, rival = decisions.cases.label[0], runner_up(decisions)[0]
    pair = sorted((label, rival))
    if label < rival:
        parts, start = -parts, -start
    left, right = (name(decisions.classes[k]) for k in pair)
    cells, units = row.astype(object).iloc[0], [column.unit for column in predictor.columns]
    rest = np.delete(parts, shown)
    longest = max(np.abs(parts).max(), abs(rest.sum()))

    def drawn(part: float) -> str:
        bar = _bar(part / longest, class_colour(pair[int(part > 0)]))
        return f"{bar} {_signed(part)}" if figures else bar

    heads = ["column", "this case", f'<div style="text-align:center">◂ {left} · {right} ▸</div>']
    lines = []
    for j in shown:
        cell = explanation.cell_text(cells.iloc[j], units[j])
        lines.append([name(rule.columns[j]), text(cell), drawn(parts[j])])
    if rest.any():
        lines.append([f"<i>{len(rest):,} more</i>", "", drawn(rest.sum())])
    end = written(start + parts.sum(), 2)
    begin = f" A typical row starts at {written(start, 2)}, and this case ends at {end}."
    return table(heads, lines) + message(BARS + (begin if figures else ""))


def _signed(part: float) -> str:
    figure = f"{'−' if part < 0 else '+'}{written(abs(part), 2)}"
    return f'<span style="display:inline-block;min-width:3.6em">{figure}</span>'


def _bar(length: float, colour: str) -> str:
    """Draw a bar from the middle, of a length from −1 to 1."""
    return (
        '<svg width="64" height="12" aria-hidden="true" style="vertical-align:middle">'
        f'<rect x="{32 + 32 * min(length, 0):.1f}" width="{32 * abs(length):.1f}" y="1" '
        f'height="10" fill="{colour}"/><path d="M32 0V12" stroke="{GREY}"/></svg>'
    )
