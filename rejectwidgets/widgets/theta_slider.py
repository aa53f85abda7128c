"""The control that moves a study's θ."""

import math

import ipywidgets as w

from rejectwidgets.core.regimes import doubt_range
from rejectwidgets.study.study import Study
from rejectwidgets.widgets.parts import button, control
from rejectwidgets.widgets.view import Panel

STEP = 0.001


class ThetaSlider:
    def __init__(self, study: Study) -> None:
        self._study = study
        self.slider = control(
            w.FloatSlider,
            "θ",
            "Cases whose doubt exceeds θ are rejected",
            195,
            step=STEP,
            readout_format=".3f",
        )
        self.bayes = button("Use θ*", "Set θ to the Bayes value of the present costs")

    def connect(self, panel: Panel) -> None:
        panel.on(self.slider, self._slide)
        panel.on(self.bayes, lambda: setattr(self._study, "theta", None))

    def draw(self, greatest_doubt: float = -math.inf) -> None:
        """Span all the doubt that the costs allow, and any more that stakes bring."""
        study = self._study
        table = study.costs.table(study.classes)
        self.slider.disabled = self.bayes.disabled = table.reject is None
        if table.reject is None:
            return
        ends = [*doubt_range(table), table.bayes_theta, study.theta, greatest_doubt]
        ends = [end for end in ends if math.isfinite(end)]
        low, high = math.floor(min(ends) * 20) / 20, math.ceil(max(ends) * 20) / 20
        with self.slider.hold_sync(), self.slider.hold_trait_notifications():
            self.slider.min, self.slider.max = low, high
            self.slider.value = round(min(max(study.theta, low), high), 3)

    def _slide(self, value: float) -> None:
        # The browser may hand back the rounded value that it was sent.
        if abs(value - self._study.theta) > STEP / 2 + 1e-9:
            self._study.theta = round(value, 3)
