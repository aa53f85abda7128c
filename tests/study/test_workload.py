"""The saving a month, the people needed, and how far the costs may be off."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import rejectwidgets as rw
from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.wording import money
from rejectwidgets.analysis.workload import Workload
from rejectwidgets.export.report import report_page
from rejectwidgets.export.summary import verdict
from rejectwidgets.study.sensitivity import sensitivity
from rejectwidgets.study.staffing import by_reviewers, with_reviewers

WORK = {"cases": 60_000, "minutes": 7, "currency": "€"}  # 50 people could review them all


def gaussians(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return y, expit(2 * rng.normal(2 * y - 1))


def study_of(n_rows, costs=None, **options):
    study = rw.Study.from_scores(*gaussians(n_rows), costs=costs, **options)
    study.workload = WORK
    return study


def test_a_month_is_the_rows_figures_scaled():
    y, p = gaussians(500)
    weights, stakes = np.random.default_rng(1).uniform(0.5, 3, (2, 500))
    report = rw.evaluate(y, p, sample_weight=weights, stakes=stakes)
    rejected = stakes * np.minimum(p, 1 - p) > 0.2
    saved = rejected * (stakes * ((p > 0.5) != y) - 0.2)
    month = Workload(**WORK).month(report.decisions)
    assert month.saving == pytest.approx(60_000 * np.average(saved, weights=weights))
    assert month.hours == pytest.approx(7000 * np.average(rejected, weights=weights))
    assert month.people == pytest.approx(month.hours / 140)


@pytest.mark.parametrize(("miss", "n_rows"), [(1, 100), (1, 1000), (20, 100), (20, 1000)])
def test_the_interval_covers_the_true_saving(miss, n_rows):
    def wrong(low, high):  # the cost of calling x negative below low, and positive above high
        return (miss * norm.cdf(low - 1) + norm.sf(high + 1)) / 2

    low, cut, high = np.log([0.2 / (miss - 0.2), 1 / miss, 4]) / 2
    reviews = np.mean([norm.cdf(high - mean) - norm.cdf(low - mean) for mean in (-1, 1)])
    true = wrong(cut, cut) - wrong(low, high) - 0.2 * reviews
    policy, months = Policy(rw.Costs.from_matrix([[0, 1], [miss, 0]], reject=0.2)), []
    for y, p in (gaussians(n_rows, seed) for seed in range(1000)):
        predictions = Predictions(proba=np.c_[1 - p, p], classes=np.arange(2), truth=y)
        months.append(Workload(cases=1).month(policy.apply(predictions)))
    assert np.mean([month.low <= true <= month.high for month in months]) >= 0.92


def test_each_team_saves_what_adopting_its_capacity_does():
    study = study_of(4000)
    months = by_reviewers(study.state, "test")
    assert months.index[0] == 0 and months.index[-1] > months["people"].max()
    for team in months.index[[0, 3, -1]]:
        study.adopt_threshold(max_reject_rate=team / 50)
        report = study.evaluate()
        saving = 60_000 * (report.never_reject_cost - report.cost)
        assert months["saving"][team] == pytest.approx(saving)
        assert 50 * (1 - study.evaluate("tuning").coverage) <= team + 1e-9


def test_a_guarantee_outlasts_a_team_and_rules_out_small_ones():
    study = study_of(4000)
    study.adopt_threshold(max_risk=0.1)
    smallest = by_reviewers(study.state, "test").index[0]
    assert smallest >= 50 * (1 - study.threshold.coverage)
    staffed = with_reviewers(study.state, smallest)
    assert staffed.threshold.met and staffed.threshold.constraint.max_risk == 0.1
    assert with_reviewers(staffed, None).threshold == study.threshold


def test_the_workload_is_saved_undone_and_reproduced(tmp_path):
    study = study_of(40)
    rw.save(study, tmp_path / "a.study")
    fixture = Path(__file__).parent.parent / "storage/format-3/of-scores/workload.study"
    for path in (tmp_path / "a.study", fixture):
        assert rw.load(path).workload == Workload(**WORK)
    names = dict(zip(("y", "proba"), gaussians(40), strict=True))
    exec(rw.reproducing_code(study).removesuffix("rw.Workbench(study)\n"), names)
    assert names["study"].workload == study.workload
    study.undo()
    assert not study.workload.cases


@pytest.mark.parametrize(
    "workload", [5000, {"case": 1}, {"cases": -1}, {"minutes": 0}, {"hours": "a"}, {"currency": 1}]
)
def test_a_bad_workload_is_refused(workload):
    study = study_of(40)
    with pytest.raises((TypeError, ValueError), match="Give"):
        study.workload = workload
    assert study.workload == Workload(**WORK)


def cost_of(actions, y, cells):
    return cells[y, actions].mean()


@pytest.mark.parametrize(
    ("costs", "places"),
    [
        (rw.Costs(), {"wrong answer": ([0, 1], [1, 0]), "review": ([0, 1], [2, 2])}),
        (
            rw.Costs.from_matrix([[0, 8], [1, 0]], reject=[0.4, 0.3], labels=[1, 0]),
            {
                "1 taken for 0": (1, 0),
                "0 taken for 1": (0, 1),
                "review of 1": (1, 2),
                "review of 0": (0, 2),
            },
        ),
    ],
)
def test_the_ranges_are_those_of_brute_force(costs, places):
    study = study_of(3000, costs)
    table, y, proba = costs.table([0, 1]), study.truth().to_numpy(), study.proba().to_numpy()
    stated = np.column_stack([table.matrix, table.reject])
    found = sensitivity(study.state, "test")
    assert list(found.index) == list(places)
    for name, place in places.items():
        ratios, losses = {}, {}
        for step in range(-32, 33):
            true = stated.copy()
            true[place] *= 2 ** (step / 8)
            kept, best = (cost_of((proba @ c).argmin(axis=1), y, true) for c in (stated, true))
            ratios[step], losses[step] = kept / best, max(kept - best, 0)
        beyond = [step for step, ratio in ratios.items() if ratio > 1.05]
        low = max((step for step in beyond if step < 0), default=-np.inf) + 1
        high = min((step for step in beyond if step > 0), default=np.inf) - 1
        row = found.loc[name]
        ends = [row["value"] * 2 ** (end / 8) if np.isfinite(end) else end for end in (low, high)]
        assert row[["low", "high"]].tolist() == pytest.approx(ends)
        assert row[["half", "double"]].tolist() == pytest.approx([losses[-8], losses[8]])


def test_a_poor_theta_has_no_range():
    study = study_of(2000)
    study.theta = 0.01
    assert sensitivity(study.state, "test")["low"].isna().all()


def test_costs_that_would_be_refused_end_a_range():
    found = sensitivity(study_of(400, rw.Costs(3, 2.2, 2)).state, "test")
    assert pd.isna(found["half"]["wrong answer"]) and found["low"]["wrong answer"] > 2


@pytest.mark.parametrize(
    ("costs", "said"),
    [
        (rw.Costs(), "Decides 50.0% of cases and gets 0.0% of those wrong; 60% cheaper than"),
        (rw.Costs(reject=None), "Decides every case and gets 25.0% of them wrong."),
        (rw.Costs(reject=0), "Sends every case to a person; 100% cheaper"),
        (rw.Costs(0, -0.8, -1), "0.15 a case cheaper"),
    ],
)
def test_the_verdict(costs, said):
    assert said in verdict(rw.evaluate([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.3], costs))


def test_money_is_rounded_and_keeps_its_sign():
    assert money(-12_345, "€") == "−\N{WORD JOINER}€12,300"
    assert [money(0.5, "CHF"), money(7, "")] == ["0.5 CHF", "7"]


def test_the_report_gives_the_workload_the_saving_and_the_ranges():
    study = study_of(400)
    report, page = study.evaluate(), report_page(study)
    saving = money(60_000 * (report.never_reject_cost - report.cost), "€")
    for said in (f"Saves {saving} a month", "60,000 cases a month", "7 minutes", "if it is double"):
        assert said in page
