"""Choose a column to group by, and another to cross it with."""

from collections.abc import Hashable

import ipywidgets as w

from rejectwidgets.study.grouping import read_grouping
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import control

NO_COLUMN = -1  # in the place of a column's position


class GroupPicker:
    """`unset` names what the first control stands for while it holds no column."""

    def __init__(self, study: Study, by: object, unset: str) -> None:
        self._columns = columns = list(check_study(study).dataset.frame.columns)
        options = [(str(title), i) for i, title in enumerate(columns) if title != study.target]
        names = () if by is None else read_grouping(study.dataset, by)
        chosen = [columns.index(name) for name in names if name != study.target]
        if study.target in names:
            chosen.insert(0, NO_COLUMN)
        first, second, *_ = *chosen, NO_COLUMN, NO_COLUMN
        cut = "Many numbers or dates are cut at their quartiles"
        self.controls = (
            control(w.Dropdown, "Group by", cut, 200, options=[(unset, NO_COLUMN), *options]),
            control(w.Dropdown, "and by", cut, 180, options=[("nothing", NO_COLUMN), *options]),
        )
        self.controls[0].value, self.controls[1].value = first, second

    @property
    def is_unset(self) -> bool:
        return self.controls[0].value == NO_COLUMN

    @property
    def columns(self) -> list[Hashable]:
        """The names that are chosen."""
        places = dict.fromkeys(picker.value for picker in self.controls)
        return [self._columns[place] for place in places if place != NO_COLUMN]
