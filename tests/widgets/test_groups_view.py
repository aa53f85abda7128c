import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.export.report import report_page
from tests.analysis.test_group_gaps import applicants
from tests.widgets.page import find, markup, words


@pytest.fixture
def study():
    rows = applicants(2, 3000, gap=0.8).replace({"sex": {"m": "<b>m"}})
    rows["day"] = pd.date_range("2025-01-01", periods=len(rows), freq="h")
    return rw.Study.from_scores(rows["y"], rows["p"], frame=rows.drop(columns=["y", "p"]))


def approved(study):
    decided = study.decisions()
    return ((decided["label"] == 1) & ~decided["rejected"]).groupby(study.rows()["sex"]).mean()


def test_the_table_and_the_plot_mark_a_gap_and_follow_the_study(study):
    view = rw.Groups(study, by="sex")
    find(view, "Plot").label = "given 1"
    for study.theta in (0.2, 0.3):
        shares = approved(study)
        assert f"▼ {shares['f']:.1%}" in words(view) and f"▲ {shares['<b>m']:.1%}" in words(view)
        np.testing.assert_allclose(view._beyond.x, 100 * shares)
    assert "<b>m" in words(view) and "<b>m" not in markup(view)


def test_two_columns_are_crossed_and_dates_are_written_whole(study):
    view = rw.Groups(study, by=("sex", "site"))
    n_rows = len(study.rows().query("sex == 'f' and site == 3"))
    assert f"f, 3 {n_rows} small" in words(view)
    find(view, "and by").label = "day"
    assert "f, 2025-01-01 to 2025-0" in words(view) and "…" not in words(view)
    find(view, "Group by").label = "day"
    assert not view.status.value


@pytest.mark.parametrize(
    ("by", "cause"), [("town", "'town' is not a column"), (["sex", "site", "day"], "two to cross")]
)
def test_a_bad_grouping_is_refused(study, by, cause):
    with pytest.raises(ValueError, match=cause):
        rw.Groups(study, by=by)


def test_a_class_without_test_rows_is_named():
    study = rw.Study.from_scores(["a", "b"] * 5, [[0.5, 0.4, 0.1]] * 10, labels="abc")
    assert "No row here is of ['c']" in words(rw.Groups(study))


def test_it_says_where_its_intervals_may_be_too_narrow():
    rows = applicants(0).assign(weight=np.random.default_rng(0).lognormal(3, 3, 1500))
    study = rw.Study.from_scores(rows["y"], rows["p"], frame=rows, sample_weight="weight")
    assert study.evaluate().caveats[0] in words(rw.Groups(study, by="sex"))


def test_the_report_has_the_groups(study, tmp_path):
    page = report_page(study)
    assert "<h3>By sex</h3>" in page and f"▼ {approved(study)['f']:.1%}" in page
    assert "<b>m" not in page
    rw.write_report(study, tmp_path / "r.html", by=["day", ("sex", "site")])
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "By day" in page and "By sex and site" in page and "<h3>By sex</h3>" not in page


def test_it_opens_on_a_column_of_the_table_and_marks_no_class_for_getting_its_label(study):
    assert find(rw.Groups(study), "Group by").label == "sex"
    frame = rw.example("two_gaussians", n_rows=600)
    bare = rw.Study.from_scores(
        (frame["label"] == "positive").astype(int), 1 / (1 + np.exp(-2 * frame["x1"]))
    )
    view = rw.Groups(bare)
    assert find(view, "Group by").label == "true class"
    find(view, "Plot").index = 0
    assert not len(view._beyond.x) and len(view._within.x) == 2
    amounts = rw.Study.from_scores(bare.truth("all"), bare.proba("all"), frame=frame[["x2"]])
    assert find(rw.Groups(amounts), "Group by").label == "x2"
