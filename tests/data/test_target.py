import string

import numpy as np
import pandas as pd
import pytest

from rejectwidgets.data.target import check_target, likeliest_target


def check(labels):
    return check_target(pd.DataFrame({"y": labels}), "y")


def test_rows_with_no_target_are_set_aside_by_name():
    has_target, [note] = check(["a", None, "b", " ", "None"])
    assert has_target.tolist() == [True, False, True, False, True]
    assert "2 rows" in note
    assert "[1, 3]" in note


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.linspace(0, 1, 50), "looks continuous"),
        (np.arange(300) % 80, "looks continuous"),
        (["good", "Good", "bad"], r"\['good', 'Good'\].*case"),
        (["good", "good ", "bad"], "spaces"),
        (["good", "good.", "bad"], "spell them alike"),
        (["a", "a"], "only one class"),
        ([f"class {i % 201}" for i in range(2010)], "the limit is 200"),
    ],
)
def test_a_target_that_is_not_classes_gets_a_message(labels, message):
    with pytest.raises(ValueError, match=message):
        check(labels)


@pytest.mark.parametrize(
    "labels", [[3, 4, 5, 6, 7, 8], [0.5, 1.0], [True, False], list(string.ascii_letters)]
)
def test_classes_of_any_type_pass(labels):
    has_target, notes = check(labels * 10)
    assert has_target.all()
    assert notes == []


def test_a_mistyped_target_gets_a_hint():
    with pytest.raises(ValueError, match="Did you mean 'Outcome'"):
        check_target(pd.DataFrame({"x": [1, 2], "Outcome": ["a", "b"]}), "outcom")


def test_the_target_that_is_offered_first():
    classes, numbers = ["a", "b"] * 20, np.linspace(0, 1, 40)
    assert likeliest_target(pd.DataFrame({"p": classes, "q": classes})) == "q"
    assert likeliest_target(pd.DataFrame({"p": classes, "q": numbers})) == "p"
    assert likeliest_target(pd.DataFrame({"p": numbers, "Class": classes, "q": classes})) == "Class"
