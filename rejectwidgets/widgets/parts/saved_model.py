"""A saved model in the Data tab: what it is, and the two things to do with it."""

from collections.abc import Callable

import ipywidgets as w

from rejectwidgets.analysis.threshold import theta_text
from rejectwidgets.core.labels import listed
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.widgets.parts.controls import checkbox
from rejectwidgets.widgets.parts.new_cases import NewCases
from rejectwidgets.widgets.parts.text import heading


class SavedModel:
    """Empty until it is given a rule."""

    def __init__(self) -> None:
        self._rule: DecisionRule | None = None
        self.origin: Callable[[], str | None] = lambda: None  # gives Python source for the rule
        self._about, self._new_cases = w.HTML(), NewCases()
        tooltip = "Untick to train a new model on the table"
        self.to_study = checkbox("Study this model on the table that I open", tooltip)
        self.box = w.VBox()

    @property
    def chosen(self) -> DecisionRule | None:
        """The rule, if the next study is to be of it."""
        return self._rule if self.to_study.value else None

    def use(self, rule: DecisionRule, title: str, origin: Callable[[], str | None]) -> None:
        self.origin = origin
        self._rule, self.to_study.value = rule, True
        self._new_cases.use(rule)
        facts = [
            f"It decides among {listed(rule.classes_)} from {listed(rule.columns)}.",
            f"θ is {theta_text(rule.theta_)} ({rule.theta_source}).",
            f"Its id is {rule.id}." if rule.id else "",
            f"It was saved on {rule.saved_at[:10]}." if rule.saved_at else "",
        ]
        self._about.value = heading(f"{title} is a saved model", " ".join(filter(None, facts)))
        self.box.children = [self._about, self._new_cases, self.to_study]
