import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.deployment.streams import cases, rule, table, work


def test_late_answers_in_any_order_give_the_same_figures(tmp_path):
    rows, truth = cases(600)
    summaries = []
    for n_calls in (1, 7):
        deployment = rw.Deployment(tmp_path / f"{n_calls}.db", rule=rule())
        for start in (0, 300):
            deployment.decide(rows.iloc[start : start + 300], start, audit=0.2)
        answers = truth[deployment.queue().index].sample(frac=1, random_state=n_calls)
        for i in range(n_calls):
            deployment.record(answers.iloc[i::n_calls])
        assert deployment.queue().empty
        summaries.append(deployment.summary())
    assert_frame_equal(*summaries)


def test_a_correction_keeps_the_earlier_answer_and_counts_once(deployment):
    deployment.decide(cases(50)[0], "a")
    case = deployment.queue().index[0]
    assert deployment.record({case: "good"}, reviewer="first").new == 1
    assert deployment.record({case: " Good"}).unchanged == 1
    assert deployment.record({str(case): "bad"}, reviewer="second").corrected == 1
    history = deployment.answers()
    assert history.index.tolist() == [case, case]
    assert history[["label", "reviewer", "latest"]].to_numpy().tolist() == [
        ["good", "first", False],
        ["bad", "second", True],
    ]
    assert deployment.summary()["answered"].item() == 1


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({1: "good", 2: "godo"}, "case 2 is 'godo'"),
        ({1: "good", 999: "bad"}, "No case has the id .*999"),
        (pd.Series(["good", "bad"], [1, 1]), "two different answers"),
        (pd.DataFrame({"ticket": [1], "truth": ["good"]}), "no column 'answer'"),
        (pd.DataFrame({"answer": ["good"]}), "no column of case ids"),
        (["good"], "Series or a dict"),
    ],
)
def test_one_bad_answer_records_none(deployment, answers, words):
    deployment.decide(cases(50)[0], "a")
    with pytest.raises((ValueError, TypeError), match=words):
        deployment.record(answers)
    assert deployment.answers().empty


def test_a_filled_in_workbook_comes_back_with_awkward_ids(deployment, tmp_path):
    ids = ["007", "7", "=1+1", "1e5", "NA", "12345678901234567890"]
    rows = cases(6)[0].assign(x=0.0, answer="a column of the user's").set_axis(ids)
    deployment.decide(rows, "a")
    assert deployment.write_queue(tmp_path / "q.xlsx") == 6
    book = openpyxl.load_workbook(tmp_path / "q.xlsx")
    for case, answer, *_ in list(book.active.rows)[1:]:
        answer.value = {"007": "bad", "7": None}.get(case.value, "good")
    book.save(tmp_path / "q.xlsx")
    receipt = deployment.record(tmp_path / "q.xlsx")
    assert (receipt.new, receipt.blank) == (5, 1)
    assert deployment.answers()["label"].to_dict() == {"007": "bad"} | dict.fromkeys(
        ids[2:], "good"
    )
    with pytest.raises(FileExistsError, match="may hold answers"):
        deployment.write_queue(tmp_path / "q.xlsx")


@pytest.mark.parametrize("name", ["q.xlsx", "q.csv"])
def test_moments_as_ids_come_back_as_they_were(deployment, tmp_path, name):
    moments = ["2026-03-02 10:00:00.000001", "2026-03-02 10:00:00.5", "2026-03-02", "1899-12-30"]
    ids, path = pd.DatetimeIndex(list(map(pd.Timestamp, moments)), name="at"), tmp_path / name
    deployment.decide(cases(4)[0].assign(x=0.0).set_axis(ids))
    deployment.write_queue(path)
    if name == "q.csv":
        pd.read_csv(path, dtype=str).assign(answer="bad").to_csv(path, index=False)
    else:
        book = openpyxl.load_workbook(path)
        for _, answer, *_ in list(book.active.rows)[1:]:
            answer.value = "bad"
        book.save(path)
    deployment.record(path)
    assert deployment.answers()["label"].to_dict() == dict.fromkeys(ids, "bad")


@pytest.mark.filterwarnings("ignore:An apostrophe")
def test_a_filled_in_csv_comes_back_sorted_and_with_semicolons(deployment, tmp_path):
    deployment.decide(cases(3)[0].assign(x=0.0).set_axis(["=A1", "007", "b"]), "a")
    deployment.write_queue(tmp_path / "q.csv")
    sheet = pd.read_csv(tmp_path / "q.csv", dtype=str).sort_values("case").assign(answer="BAD ")
    sheet.iloc[:, ::-1].to_csv(tmp_path / "q.csv", sep=";", index=False)
    assert deployment.record(tmp_path / "q.csv").new == 3


@pytest.mark.parametrize(
    ("ids", "sheet"),
    [
        (pd.Index([1023], name="answer"), "Orders to check\n\ncase,answer\n1023.0,bad\n"),
        (pd.date_range("2026-03-02", periods=1, name="day"), "day,answer\n2026-03-02,bad\n"),
    ],
)
def test_ids_as_other_programs_write_them(deployment, tmp_path, ids, sheet):
    deployment.decide(cases(1)[0].set_axis(ids))
    (tmp_path / "q.csv").write_text(sheet)
    deployment.record(tmp_path / "q.csv")
    assert deployment.answers()["label"].to_dict() == {ids[0]: "bad"}


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("NA", "None"), (-1, 1)])
def test_labels_come_back_as_they_are(tmp_path, labels):
    frame = table(300)
    frame["outcome"] = frame["outcome"].map(dict(zip(("good", "bad"), labels, strict=True)))
    model = rw.Study(frame, "outcome", model=LogisticRegression()).train().model
    deployment = rw.Deployment(tmp_path / "d.db", rule=model)
    deployment.decide(cases(2)[0], audit=1)
    deployment.queue().assign(answer=labels).to_csv(tmp_path / "q.csv")
    deployment.record(tmp_path / "q.csv")
    assert repr(deployment.answers()["label"].tolist()) == repr(list(labels))


def test_with_every_answer_the_figures_are_those_of_evaluate(tmp_path):
    costs = rw.Costs.from_matrix([[0, 5], [1, 0]], reject=[0.3, 0.5])
    model, (rows, truth) = rule(costs=costs, stakes="size"), cases(800)
    deployment = rw.Deployment(tmp_path / "d.db", rule=model)
    decided = deployment.decide(rows, audit=0.1)
    deployment.record(truth)
    proba = pd.DataFrame(model.predict_proba(rows), rows.index, model.classes_)
    report = rw.evaluate(truth, proba, costs, theta=model.theta_, stakes=rows["size"])
    figures = deployment.summary().iloc[0]
    assert (figures["cost"], figures["risk"]) == pytest.approx((report.cost, report.risk))
    assert figures["expected_cost"] == pytest.approx(decided["expected_cost"].mean())
    accepted = decided[~decided["rejected"]]
    assert figures["expected_risk"] == pytest.approx(1 - accepted["confidence"].mean())


def test_audits_are_weighted_by_their_chance_and_complaints_are_not_a_sample(deployment):
    rows, truth = cases(2000)
    decided = deployment.decide(rows, audit=0.1)
    wrong, seen = decided["label"] != truth, decided["rejected"] | decided["audit"]
    deployment.record(truth[seen | wrong])
    figures, risk = deployment.summary().iloc[0], wrong[decided["audit"]].mean()
    assert figures["risk"] == pytest.approx(risk)
    assert figures["cost"] == pytest.approx(np.where(decided["rejected"], 0.2, risk).mean())
    assert figures["audit_cost"] == pytest.approx(0.2 * decided["audit"].mean())


def test_unanswered_audits_are_not_taken_as_right(deployment):
    rows, truth = cases(3000, flip=0.2)
    decided = deployment.decide(rows, audit=0.2)
    deployment.record(truth[decided["rejected"]])
    figures, audits = deployment.summary().iloc[0], decided[decided["audit"]]
    assert figures[["cost", "risk", "risk_high"]].isna().all()
    assert figures["unanswered_audits"] == figures["waiting"] == len(audits)
    right = audits["label"] == truth[audits.index]
    deployment.record(truth[right.index[right]])  # the reviewers leave every hard one
    assert deployment.summary()["risk_high"].item() > 1 - right.mean()
    assert f"no answer: {(~right).sum()} of {len(audits)}" in deployment.warnings[0]


def test_pooled_batches_weigh_each_audit_by_its_chance(deployment):
    parts = [
        work(deployment, 1000, 1000 * i, audit=audit, flip=flip)
        for i, (audit, flip) in enumerate([(0.5, 0), (0.05, 0.4), (0.1, 0)])
    ]
    errors = [(d["label"] != truth)[d["audit"]].mean() for d, truth in parts[:2]]
    accepted = [(~d["rejected"]).sum() for d, _ in parts[:2]]
    pooled = deployment.summary(pool=2)
    assert pooled["cases"].to_dict() == {1000: 2000, 2000: 1000}
    assert pooled["risk"][1000] == pytest.approx(np.average(errors, weights=accepted))
    assert_frame_equal(pooled.tail(1), deployment.summary().tail(1))
    deployment.adopt(rule(0.12))
    work(deployment, 100, 5000)
    assert deployment.summary(pool=30)["batches"].tolist() == [3, 1]


def test_an_old_sheet_recorded_again_leaves_a_later_correction(deployment, tmp_path):
    deployment.decide(cases(50)[0])
    sheet = deployment.queue().assign(answer="good")
    deployment.record(sheet.head(3))
    deployment.record({sheet.index[0]: "bad"})
    sheet.to_csv(tmp_path / "q.csv")
    with pytest.warns(rw.DataWarning, match="corrections stand"):
        receipt = deployment.record(tmp_path / "q.csv")
    assert (receipt.outdated, receipt.unchanged, receipt.new) == (1, 2, len(sheet) - 3)
    assert deployment.answers().query("latest")["label"][sheet.index[0]] == "bad"
    assert deployment.record(sheet.tail(1).assign(answer="bad")).corrected == 1
    assert deployment.record({sheet.index[0]: "good"}).corrected == 1


def test_none_of_these_is_an_answer_and_an_error(deployment):
    rows, truth = cases(1000)
    truth[::3] = "None of these"
    decided = deployment.decide(rows, audit=1)
    deployment.record(deployment.queue().assign(answer=truth))
    wrong, figures = decided["label"] != truth, deployment.summary().iloc[0]
    assert figures["risk"] == pytest.approx(wrong[~decided["rejected"]].mean())
    assert figures["cost"] == pytest.approx(np.where(decided["rejected"], 0.2, wrong).mean())
    assert deployment.answers()["label"][0] == "none of these" and deployment.queue().empty


@pytest.mark.filterwarnings("ignore:An apostrophe")
@pytest.mark.parametrize("name", ["q.xlsx", "q.csv"])
@pytest.mark.parametrize(("own", "column"), [({}, "note"), ({"Note": "theirs"}, "reviewer_note")])
def test_notes_go_into_sheets_and_come_back_once(deployment, tmp_path, name, own, column):
    deployment.decide(cases(3)[0].assign(x=0.0, **own), "a")
    session, path = deployment.review("day"), tmp_path / name
    session.find(0)
    session.write_note("=call back")
    deployment.write_queue(path)
    assert deployment.record(path).notes == 0
    sheet = (pd.read_csv if name == "q.csv" else pd.read_excel)(path, index_col=0, dtype=object)
    sheet.index = sheet.index.astype(int)
    sheet.loc[0, column] += "\r\nno reply"
    sheet.loc[1, ["answer", column]] = "bad", " forged? "
    sheet.to_csv(tmp_path / "back.csv")
    assert str(deployment.record(tmp_path / "back.csv")).endswith("2 blank, 2 notes")
    assert deployment.record(tmp_path / "back.csv").notes == 0
    assert deployment.queue()[column][0] == "=call back\nno reply"
    assert deployment.answers()["note"].to_dict() == {1: "forged?"}
    assert deployment.decisions("a")["decision_note"].notna().tolist() == [True, True, False]
