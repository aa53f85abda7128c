"""One classifier's probabilities on a study's rows, computed once and kept."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.study.sample import Sample


class Scored:
    """Why a change of θ or of a cost never runs the model again."""

    def __init__(self, rule: DecisionRule, sample: Sample) -> None:
        self.rule, self.sample = rule, sample
        self._parts: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """All rows, as the classifier reads them."""
        sample = self.sample
        if self.rule.encoder is not None and self.rule.encoder is vars(sample).get("encoder"):
            return sample.encoded
        return self.rule.inputs(sample.frame)

    def part(self, name: str) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a part's probabilities, and which of its rows are far from the data."""
        if name not in self._parts:
            inputs = self.inputs.iloc[self.sample.positions(name)]
            rows = self.sample.frame.iloc[self.sample.positions(name)]
            found = self.rule.predictions(rows, inputs)
            self._parts[name] = found.proba, found.far
        return self._parts[name]

    def with_classifier(self, classifier: object) -> "Scored":
        return Scored(replace(self.rule, classifier=classifier), self.sample)
