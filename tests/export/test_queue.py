from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import rejectwidgets as rw
from rejectwidgets.deployment.batches import LISTED
from rejectwidgets.deployment.queue import SHORTLIST, advice
from rejectwidgets.export.queue import queue_file
from tests.data.saved_forms import BODY, FORMS, HEAD, text


def study_of(frame, **options):
    return rw.Study.from_scores([0, 1] * 3, frame["p"], frame=frame, **options)


FRAME = pd.DataFrame(
    {"p": [0.3, 0.01, 0.5, 0.6, 0.9, 0.75], "sum": [1, 1, 1, 1, 10, 1]}, index=list("abcdef")
)


def test_the_queue_holds_the_rejected_rows_by_what_a_review_saves():
    queue = rw.review_queue(study_of(FRAME, stakes="sum"), "all")
    assert list(queue.index) == list("ecdaf")
    np.testing.assert_allclose(queue["decision_saving"], [0.8, 0.3, 0.2, 0.1, 0.05])
    assert queue["sum"].tolist() == [10, 1, 1, 1, 1]
    assert queue["decision_label"].tolist() == [1, 0, 1, 0, 1]


def test_it_is_of_the_test_rows_and_may_be_empty():
    study = study_of(FRAME)
    decisions = study.decisions("test")
    assert set(rw.review_queue(study).index) == set(decisions.index[decisions["rejected"]])
    study.costs = rw.Costs(reject=None)
    empty = rw.review_queue(study)
    assert len(empty) == 0 and {"p", "decision_saving", "decision_why"} <= set(empty)


def test_new_rows_get_the_queue_that_they_would_as_the_studys_own():
    study = study_of(FRAME, stakes="sum")
    new = rw.review_queue(study, FRAME[["sum", "p"]])
    pd.testing.assert_frame_equal(new, rw.review_queue(study, "all"))


@pytest.mark.parametrize("name", ["new.csv", "new"])
def test_a_path_may_be_text(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv(name, index=False)
    study = study_of(FRAME)
    queue = rw.review_queue(study, name)
    assert len(queue) == 4 and queue.equals(rw.review_queue(study, tmp_path / name))
    with pytest.raises(ValueError, match="no part 'tset'"):
        rw.review_queue(study, "tset")
    with pytest.raises(FileNotFoundError):
        rw.review_queue(study, "absent.csv")


@pytest.mark.filterwarnings("ignore::rejectwidgets.DataWarning", "ignore:Column")
def test_every_queue_has_far_rows_first_and_the_same_order_and_shortlists(tmp_path):
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=1, outlier_rate=0.001, random_state=0)
    frame = rw.example("blobs", n_rows=1500)
    study = rw.Study(frame, "label", model=model, costs=rw.Costs(reject=0.03)).train()
    rows = rw.example("blobs", n_rows=300, random_state=1)
    rows.loc[200, ["x1", "x2"]] = 40
    queue = rw.review_queue(study, rows, reasons=False)
    far = queue["decision_saving"].isna()
    assert far[200] and far.is_monotonic_decreasing

    deployment = rw.Deployment(tmp_path / "desk.db", rule=study.model)
    deployment.decide(rows, audit=1)
    waiting = deployment.queue()["decision_shortlist"]
    assert waiting[queue.index].tolist() == queue["decision_shortlist"].tolist()
    rejections = waiting.index[waiting.index.isin(queue.index)]
    assert rejections[far.sum() :].tolist() == queue.index[~far].tolist()
    bars = waiting.str.count(r"\|")
    audits = bars.drop(rejections)
    assert audits.nunique() > 1 and abs(audits.mean() - bars[rejections].mean()) < 0.1


@pytest.mark.filterwarnings("ignore::rejectwidgets.DataWarning", "ignore:Column")
def test_an_audit_lists_two_labels_with_no_rejection_to_copy_or_no_stored_length(tmp_path):
    rule = rw.Study(rw.example("blobs", n_rows=1500), "label", model=GaussianNB()).train().model
    rows = rw.example("blobs", n_rows=60, random_state=1)
    sure = rows[rule.decide(rows)["confidence"] > 0.99]
    deployment = rw.Deployment(tmp_path / "desk.db", rule=rule)
    deployment.decide(sure, audit=1)
    assert set(deployment.queue()["decision_shortlist"].str.count(r"\|")) == {1}
    for stored in (pd.DataFrame({"label": [0]}), pd.DataFrame({"label": [0], LISTED: np.nan})):
        assert len(advice(rule, sure.head(1), stored)[SHORTLIST][0]) == 2


def test_each_case_has_its_own_reasons_and_shortlist():
    frame = rw.example("blobs").pipe(lambda rows: rows.set_axis(rows.index % 7))
    study = rw.Study(frame, "label", model=GaussianNB(), costs=rw.Costs(reject=0.05)).train()
    queue, rule = rw.review_queue(study, confidence=0.8), study.model
    assert len(queue) > 5 and queue["decision_reason_2"].all()
    for name, column in rule.reasons(queue).items():
        assert queue[f"decision_{name}"].tolist() == column.tolist()
    lists = [" | ".join(map(str, labels)) for labels in rule.shortlist(queue, confidence=0.8)]
    assert queue["decision_shortlist"].tolist() == lists
    assert "decision_why" not in rw.review_queue(study, reasons=False)


def test_a_long_queue_says_that_only_its_head_is_explained(monkeypatch):
    monkeypatch.setattr("rejectwidgets.export.queue.MOST_EXPLAINED", 3)
    study = rw.Study(rw.example("moons"), "label", model=GaussianNB()).train()
    with pytest.warns(UserWarning, match="only the first 3 of"):
        queue = rw.review_queue(study)
    whole = rw.review_queue(study, reasons=True)
    assert queue[:3].equals(whole[:3]) and queue["decision_why"].equals(whole["decision_why"])
    assert not any(queue["decision_reason_1"][3:]) and all(whole["decision_reason_1"])
    assert "only the first 3" in queue_file(study, "test", "xlsx")[1]


def test_a_repeated_index_and_clashing_names_lose_nothing():
    frame = FRAME.set_axis([7] * 6).assign(decision_label="mine", index="mine too")
    queue = pd.read_csv(BytesIO(queue_file(study_of(frame), "all", "csv")[0]))
    assert queue["p"].tolist() == [0.5, 0.6, 0.3, 0.75]
    first = queue.iloc[0][["index (2)", "index", "decision_label", "decision_label (2)"]]
    assert first.tolist() == [7, "mine too", "mine", 0]


def queue_of(table, kind="csv"):
    study = rw.Study(table, "outcome", model=GaussianNB(), columns=["amount", "score"]).train()
    study.theta = 0.01
    return BytesIO(queue_file(study, "all", kind)[0])


@pytest.mark.parametrize(("kind", "read"), [("csv", pd.read_csv), ("xlsx", pd.read_excel)])
def test_a_row_is_the_one_that_a_spreadsheet_shows(kind, read):
    unlabelled = [*BODY[0][:-1], ""]
    rows = [["Loans"], [], HEAD, unlabelled, *BODY[1:20], [], *BODY[20:]]
    queue = read(queue_of(rw.read_table(BytesIO(text(rows))), kind))
    assert len(queue) > 20
    assert [rows[number - 1][0] for number in queue["row"]] == queue["case"].tolist()


def test_rows_that_were_renumbered_since_are_not_called_rows():
    table = rw.read_table(BytesIO(FORMS["clean"])).sort_values("age", ignore_index=True)
    queue = pd.read_csv(queue_of(table))
    assert "row" not in queue
    assert table["case"][queue["index"]].tolist() == queue["case"].tolist()


def test_the_queue_is_written_in_the_tables_own_dialect():
    plain, german = (rw.read_table(BytesIO(FORMS[f])) for f in ("clean", "decimal commas"))
    pd.testing.assert_frame_equal(
        pd.read_csv(queue_of(german), sep=";", decimal=","), pd.read_csv(queue_of(plain))
    )


WRITTEN = {
    "German": {
        "rate": lambda i: f"{i * 0.7:.1f}%".replace(".", ","),
        "sum": lambda i: f"{i * 37.5 - 100:_.2f} €".replace(".", ",").replace("_", "."),
        "weight": lambda i: f"{i / 4:g} kg".replace(".", ",") if i % 9 else "",
        "day": lambda i: f"{i % 28 + 1:02}.04.2024",
    },
    "American": {
        "rate": lambda i: f"{i * 0.07:.2f} %",
        "sum": lambda i: f"${i * 1037.5:,.2f}",
        "weight": lambda i: f"{i * 1001:,}",
        "day": lambda i: f"04/{i % 28 + 1:02}/2024 10:{i % 60:02}",
    },
}


@pytest.mark.parametrize(("form", "separator"), [("German", ";"), ("American", ",")])
def test_a_queue_as_csv_has_the_cells_as_they_were_written(tmp_path, form, separator):
    def cells(file):
        read = pd.read_csv(file, sep=separator, dtype=str, keep_default_na=False, index_col="id")
        return read[list(WRITTEN[form])].sort_index()

    table = pd.DataFrame({name: map(write, range(150)) for name, write in WRITTEN[form].items()})
    table = table.assign(id=[f"c{i}" for i in range(150)], outcome=["a", "b"] * 75)
    table.to_csv(path := tmp_path / "cases.csv", sep=separator, index=False)
    study = rw.Study(path, "outcome", model=GaussianNB(), columns=list(WRITTEN[form])).train()
    study.theta = 0.01
    rw.save(study, tmp_path / "a.study")
    queue = queue_file(rw.load(tmp_path / "a.study"), "all", "csv")[0]
    pd.testing.assert_frame_equal(cells(BytesIO(queue)), cells(path))

    deployment = rw.Deployment(tmp_path / "desk.db", study.model)
    deployment.decide(path, id_column="id")
    deployment.write_queue(tmp_path / "queue.csv")
    pd.testing.assert_frame_equal(cells(tmp_path / "queue.csv"), cells(path))
    assert deployment.record(tmp_path / "queue.csv").blank == 150

    changed = rw.read_table(path).assign(rate=lambda rows: 100 * rows["rate"])
    study = rw.Study(changed, "outcome", model=study.model)
    assert not cells(BytesIO(queue_file(study, "all", "csv")[0]))["rate"].str.contains("%").any()
