"""The controls that choose among a study's rows, classes and columns."""

from collections.abc import Hashable

import ipywidgets as w

from rejectwidgets.analysis.inputs import read_positive
from rejectwidgets.data.pictures import holds_pictures
from rejectwidgets.study.grouping import read_grouping
from rejectwidgets.study.study import Study, check_study
from rejectwidgets.widgets.parts.controls import dropdown, show

NO_COLUMN = -1  # in the place of a column's position


def part_picker(study: Study, first: str = "test") -> w.Dropdown:
    """Make the control that says, and chooses, which rows a view's figures are from."""
    dataset = check_study(study).dataset
    parts = [part for part, rows in dataset.parts.items() if len(rows) or dataset.edited]
    return dropdown("Rows", "The rows to show", 115, options=[*parts, "all"], value=first)


def class_picker(study: Study, words: str, tooltip: str, first: Hashable) -> w.Dropdown:
    """Make a control whose value is the position of a class; it starts on the positive one."""
    classes = check_study(study).classes
    if first is None:
        first = study.state.decisions("test").positive if study.trained else study.policy.positive
    options = [(str(label), k) for k, label in enumerate(classes)]
    picker = dropdown(words, tooltip, 170, options=options, value=read_positive(first, classes))

    def follow(_: object) -> None:  # an edit of the points may add a class, or end one
        names, chosen = [*map(str, study.classes)], picker.label
        if names != [name for name, _ in picker.options]:
            picker.options = [(name, k) for k, name in enumerate(names)]
            picker.label = chosen if chosen in names else names[-1]

    study.observe(follow, "dataset")
    picker.observe(lambda _: study.unobserve(follow, "dataset"), "comm")  # when it is closed
    show(picker, not study.of_confidence)  # a miss is then always a wrong answer
    return picker


class GroupPicker:
    """Choose a column to group by, and another to cross it with.

    `unset` names what the first control stands for while it holds no column.
    """

    def __init__(self, study: Study, by: object, unset: str) -> None:
        self._columns = columns = list(check_study(study).dataset.frame.columns)
        names = () if by is None else read_grouping(study.dataset, by)
        options = [
            (str(title), i)
            for i, (title, cells) in enumerate(study.dataset.frame.items())
            if title != study.target and (title in names or not holds_pictures(cells))
        ]
        chosen = [columns.index(name) for name in names if name != study.target]
        if study.target in names:
            chosen.insert(0, NO_COLUMN)
        first, second, *_ = *chosen, NO_COLUMN, NO_COLUMN
        cut = "Many numbers or dates are cut at their quartiles"
        self.controls = (
            dropdown("Group by", cut, 200, options=[(unset, NO_COLUMN), *options]),
            dropdown("and by", cut, 180, options=[("nothing", NO_COLUMN), *options]),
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
