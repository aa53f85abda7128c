import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw


def applicants(seed, n_rows=1500, gap=0.0):
    rng = np.random.default_rng(seed)
    sex, site = rng.choice(["f", "m"], n_rows), rng.choice(4, n_rows, p=[0.6, 0.3, 0.09, 0.01])
    p = 1 / (1 + np.exp(-rng.normal(-1, 1.5, n_rows) + gap * (sex == "f")))
    y, weight = (rng.random(n_rows) < p).astype(int), rng.uniform(0.5, 2, n_rows)
    return pd.DataFrame({"sex": sex, "site": site, "p": p, "y": y, "weight": weight})


def test_the_figures_of_crossed_groups_are_the_weighted_means():
    rows = applicants(0).assign(sex=lambda rows: rows["sex"].mask(rows.index < 90))
    report = rw.evaluate(rows["y"], rows["p"], sample_weight=rows["weight"])
    figures = report.compare_groups(rows[["sex", "site"]])
    assert figures.index.names == ["sex", "site", "figure"]
    assert figures.xs("cost", level="figure")["rows"].sum() == len(rows)
    yes, no, true = rows["p"] >= 0.8, rows["p"] <= 0.2, rows["y"] == 1
    wrong, every = (yes & ~true) | (no & true), pd.Series(True, rows.index)
    expected = {
        "given 0": (no, every),
        "given 1": (yes, every),
        "review_rate": (~(yes | no), every),
        "miss_rate": (no, true),
        "false_alarm_rate": (yes, ~true),
        "risk": (wrong, yes | no),
        "cost": (wrong + 0.2 * ~(yes | no), every),
    }
    for sex, member in (("m", rows["sex"] == "m"), (np.nan, rows["sex"].isna())):
        member = member & (rows["site"] == 0)
        for figure, (values, among) in expected.items():
            line = figures.loc[sex, 0, figure]
            for name, own in (("value", member & among), ("others", ~member & among)):
                assert line[name] == pytest.approx(np.average(values[own], None, rows.weight[own]))
            assert line["rows"] == (member & among).sum()


def test_a_groups_intervals_are_those_of_its_rows_alone():
    rows = applicants(1)
    figures = rw.evaluate(rows["y"], rows["p"], positive=0).compare_groups(rows["sex"]).loc["f"]
    women = rows[rows["sex"] == "f"]
    alone = rw.evaluate(women["y"], women["p"], positive=0).intervals
    names = ["cost", "risk", "miss_rate", "false_alarm_rate"]
    np.testing.assert_allclose(figures.loc[names, alone.columns], alone.loc[names])


def test_a_gap_in_automatic_approvals_is_marked_and_a_small_group_too():
    rows = applicants(2, gap=0.8)
    report = rw.evaluate(rows["y"], rows["p"])
    women = report.compare_groups(rows["sex"]).loc["f", "given 1"]
    assert women["beyond_chance"] and women["value"] < women["others"] / 2
    sites = report.compare_groups(rows["site"])
    assert sites.xs("cost", level="figure")["small"].tolist() == [False, False, False, True]


@pytest.mark.parametrize("copies", [1, 8])
def test_groups_that_are_treated_alike_are_rarely_marked(copies):
    marked = 0
    for seed in range(60):
        people = applicants(seed, 300)
        rows = people.loc[people.index.repeat(copies)]
        report = rw.evaluate(rows["y"], rows["p"], groups=rows.index if copies > 1 else None)
        marked += report.compare_groups(rows["site"])["beyond_chance"].any()
    assert marked <= 6  # 5% of 60 is 3


def test_many_rows_of_few_people_are_a_small_group():
    rows = applicants(3, 20).loc[np.arange(20).repeat(10)]
    report = rw.evaluate(rows["y"], rows["p"], groups=rows.index)
    assert report.compare_groups(rows["sex"])["small"].all()


def test_a_figure_without_rows_is_missing_and_unmarked():
    report = rw.evaluate([0, 0, 1], [0.1, 0.5, 0.9])
    line = report.compare_groups(["a", "a", "b"]).loc["a", "miss_rate"]
    assert line[["value", "low", "high"]].isna().all() and not line["beyond_chance"]
    with pytest.raises(ValueError, match="groups has 2 rows"):
        report.compare_groups(["a", "b"])
