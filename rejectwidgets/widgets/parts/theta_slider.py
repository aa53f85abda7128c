"""The controls that move a study's θ."""

import math
from contextlib import nullcontext

import ipywidgets as w

from rejectwidgets.core.regimes import doubt_range
from rejectwidgets.study.state import State
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts.controls import button, control, show, slide
from rejectwidgets.widgets.parts.number_field import NumberField
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.text import theta_number

# The slider counts whole steps. A FloatSlider sends each value back with rounding noise, which
# would pass for the user's doing and overwrite a learned or guaranteed θ.
STEPS_IN_ONE = 1000


class ThetaSlider:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._slid_to: State | None = None
        tooltip = "Doubt is the chance that the model is wrong, weighed by the costs"
        words = "Send to a person above this doubt (θ)"
        self._slider = control(w.IntSlider, words, tooltip, 350, readout=False)
        self._figure = w.Label(layout={"min_width": "38px"})
        self._field = control(NumberField, "θ", f"{words}, as a number", 92)
        self._bayes = button("Let the costs set θ", "Ask a person wherever that is cheaper (θ*)")
        self.rough, self.exact = (self._slider, self._figure), (self._field, self._bayes)
        self.controls = *self.rough, *self.exact

    def connect(self, panel: Panel) -> None:
        study = self._study
        panel.on(self._field, lambda theta: setattr(study, "theta", theta))
        panel.on(self._slider, self._slide)
        panel.on(self._bayes, lambda: setattr(study, "theta", None))

    def _slide(self, steps: int) -> None:
        """Moves that follow each other are one step for Undo."""
        study = self._study
        with study.history.amending() if study.state is self._slid_to else nullcontext():
            study.theta = steps / STEPS_IN_ONE
        self._slid_to = study.state

    def draw(self, greatest_doubt: float = -math.inf) -> None:
        """Span all the doubt that the costs allow, and any more that stakes bring."""
        study, slider = self._study.shown, self._slider
        table = study.costs.table(study.classes)
        for widget in (self._field, slider, self._bayes):
            widget.disabled = table.reject is None
        per_class = study.threshold.per_class  # which no one slider can show
        figure = f"θ = {theta_number(study.theta)}" if per_class else theta_number(study.theta)
        self._figure.value = "" if table.reject is None else figure
        for widget in (self._field, slider):
            show(widget, not per_class)
        if table.reject is None or per_class:
            return
        ends = [*doubt_range(table), table.bayes_theta, study.theta, greatest_doubt]
        ends = [end for end in ends if math.isfinite(end)]
        low, high = math.floor(min(ends) * 20) / 20, math.ceil(max(ends) * 20) / 20
        theta = min(max(study.theta, low), high)
        self._field.value = float(f"{theta:.3g}")
        slide(slider, *(round(value * STEPS_IN_ONE) for value in (low, high, theta)))
