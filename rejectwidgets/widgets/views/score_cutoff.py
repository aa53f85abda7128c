"""How often answers are right along a confidence score, and where the cut-off falls."""

import ipywidgets as w
import numpy as np

from rejectwidgets.export.summary import cutoff_words
from rejectwidgets.study.score_ranks import ScoreRanks
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.chart import Chart, label_ticks, place, strokes, trace
from rejectwidgets.widgets.parts.controls import row
from rejectwidgets.widgets.parts.pickers import part_picker
from rejectwidgets.widgets.parts.text import answer, message, number, shortened
from rejectwidgets.widgets.parts.theme import BLUE, GREY, ORANGE
from rejectwidgets.widgets.parts.theta_slider import ThetaSlider
from rejectwidgets.widgets.parts.view import View

N_TICKS = 6


class ScoreCutoff(View):
    """The share of right answers along a confidence score, and the cut-off on its own scale.

    Parameters
    ----------
    study : Study
        One from `Study.from_confidence`.

    Examples
    --------
    >>> grade = [1, 2, 3, 4, 5] * 40
    >>> rw.ScoreCutoff(rw.Study.from_confidence([each > 2 for each in grade], grade))
    ScoreCutoff()
    """

    def __init__(self, study: Study) -> None:
        self._part, self._theta = part_picker(study), ThetaSlider(study)
        self._answer, self._caption = w.HTML(), w.HTML()
        self._chart = chart = Chart("score", "share right", height=300)
        self._reviewed = chart.area(GREY, labels=["sent to review"])
        self._chance = chart.line(ORANGE, labels=["calibrated chance"])
        self._intervals = chart.line(BLUE, stroke_width=1)
        self._bins = chart.points(BLUE, size=30, labels=["observed, 95% interval"])
        chart.span(y=(-0.02, 1.03))
        chart.x.min, chart.x.max, chart.x.allow_padding = 0, 1, False
        chart.y_axis.tick_format = "~%"
        controls = row(*self._theta.controls, self._part)
        super().__init__(study, self._answer, row(chart.box), self._caption, controls)
        self._theta.connect(self)
        self._redraw_on(self._part)

    def missing(self) -> str:
        """Say why there is no score to show."""
        if not self.study.of_confidence:
            return "This study has no confidence score. Make one with Study.from_confidence."
        return ""

    def draw(self) -> None:
        """Show the chosen rows at the present θ."""
        study, chart, part = self.study, self._chart, self._part.value
        decisions, ranks = study.state.decisions(part), ScoreRanks.of(study.state, part)
        self._answer.value = answer(cutoff_words(study))
        bins, (start, end) = ranks.bins, ranks.reviewed
        place(self._reviewed, [start, start, end, end], [0, 1, 1, 0])
        trace(self._chance, ranks.places, ranks.chances)
        place(self._bins, bins["place"], bins["right"])
        strokes(self._intervals, (bins["place"],) * 2, (bins["low"], bins["high"]))
        label_ticks(chart.x_axis, {at: number(s) for at, s in ranks.landmarks(N_TICKS).items()})
        chart.x_axis.label = f"{shortened(ranks.name, 40)} ({part} rows)"
        chart.caption()
        words = "The answers stand in the order of their scores, the least sure on the left."
        if n_far := np.count_nonzero(np.isinf(decisions.doubt)):
            words += f" {n_far:,} more have no score, and go to review."
        self._caption.value = message(words)
        self._theta.draw(decisions.cases.doubt.max())
