"""A rule reads next week's rows as its train rows were read, and says where they are unlike."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.columns.table import Columns
from rejectwidgets.data.reading import source


def patients(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.choice(["10 mg", "20 mg", "placebo"], n_rows)
    age, smokes = rng.integers(20, 80, n_rows), rng.choice(["ja", "nein"], n_rows)
    risk = 2 * (dose == "20 mg") + (age - 50) / 15 + (smokes == "ja") + rng.normal(size=n_rows)
    return pd.DataFrame(
        {
            "dose": dose,
            "age": age,
            "smokes": smokes,
            "weight": [f"{kg} kg" for kg in rng.integers(50, 110, n_rows)],
            "share": [f"{percent}%" for percent in rng.integers(5, 60, n_rows)],
            "level": np.where(rng.random(n_rows) < 0.1, -999, rng.uniform(1, 99, n_rows).round(1)),
            "outcome": np.where(risk > 1, "ill", "well"),
        }
    )


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


WEEK = patients(200, seed=1).drop(columns="outcome")


@pytest.fixture(scope="module")
def rule_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rule")
    patients().to_csv(folder / "train.csv", index=False)
    table = rw.read_table(folder / "train.csv", missing=["-999"])
    rw.save(rw.Study(table, "outcome", model=logistic()).train().model, folder / "rule.rw")
    return folder / "rule.rw"


@pytest.fixture(scope="module")
def rule(rule_file):
    return rw.load(rule_file)


@pytest.fixture
def command(rule_file, tmp_path, monkeypatch, capsys):
    """Score a frame as week.csv, in several chunks; return the exit status and what was said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "chunk_rows", lambda _: 60)

    def run(frame, *options, **dialect):
        frame.to_csv("week.csv", index=False, **dialect)
        status = main(["decide", str(rule_file), "week.csv", "-o", "out.csv", *options])
        return status, capsys.readouterr().err

    return run


def written_confidence():
    return pd.read_csv("out.csv")["decision_confidence"]


def test_categories_that_this_weeks_file_makes_look_like_numbers(rule, command):
    week = WEEK[WEEK["dose"] != "placebo"]
    expected = rule.decide(WEEK).loc[week.index, "confidence"]
    assert command(week)[0] == 0
    assert rw.read_table("week.csv")["dose"].dtype.kind == "i"
    np.testing.assert_allclose(rule.decide(rw.read_table("week.csv"))["confidence"], expected)
    np.testing.assert_allclose(written_confidence(), expected)


def test_the_rule_remembers_its_marks_for_missing(rule, command):
    expected = rule.decide(WEEK.replace({"level": {-999: np.nan}}))["confidence"]
    assert (WEEK["level"] == -999).sum() > 10
    assert "Warning" not in command(WEEK)[1]
    np.testing.assert_allclose(written_confidence(), expected)
    np.testing.assert_allclose(rule.decide(pd.read_csv("week.csv"))["confidence"], expected)


def test_another_unit_is_refused(rule, command):
    week = WEEK.assign(weight="132 lb")
    status, said = command(week)
    assert status == 1
    assert "'weight' holds '132 lb' in row 2, where the model needs a number in 'kg'" in said
    for rows in ("week.csv", week, rw.read_table("week.csv")):
        with pytest.raises(ValueError, match=r"'weight'.*lb.*'kg'"):
            rule.decide(rows)


@pytest.mark.parametrize("separator", [",", ";"])
def test_the_decimal_mark_is_one_for_the_whole_file(rule, command, separator):
    week = pd.concat([WEEK.assign(level="1.080")] * 2 + [WEEK.assign(level="80,5")])
    expected = rule.decisions(rule.schema.read(week.assign(level=[1080] * 400 + [80.5] * 200)))
    expected = expected.confidence
    status, said = command(week, sep=separator)
    assert status == 1
    assert "'level'" in said and "--decimal" in said
    assert command(week, "--decimal", ",", sep=separator)[0] == 0
    np.testing.assert_allclose(rw.read_table("out.csv")["decision_confidence"], expected)
    for rows in ("week.csv", rw.read_table("week.csv")):
        with pytest.warns(UserWarning, match="out of range"):
            np.testing.assert_allclose(rule.decide(rows)["confidence"], expected)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_one_days_file_is_read_in_the_order_of_the_train_rows(tmp_path, form):
    days = pd.date_range("2024-01-01", periods=400)
    table = patients()[["age", "outcome"]].assign(seen=days)
    table.to_csv(tmp_path / "train.csv", index=False, date_format=form)
    rule = rw.Study(tmp_path / "train.csv", "outcome", model=logistic()).train().model
    for today, written in (("2024-04-05", form), ("2024-04-25", form[3:6] + form[:3] + "%Y")):
        rows = table.assign(seen=pd.Timestamp(today))
        rows.to_csv(tmp_path / "today.csv", index=False, date_format=written)
        pd.testing.assert_frame_equal(rule.decide(tmp_path / "today.csv"), rule.decide(rows))


DEPARTURES = {
    "blank": ({"age": np.nan}, "'age' has no value in 200 of 200 rows"),
    "blank words": ({"smokes": None}, "'smokes' has no value in 200 of 200 rows"),
    "partly blank": ({"age": WEEK["age"][30:]}, "'age' has no value in 30 of 200 rows"),
    "recoded": (
        {"smokes": WEEK["smokes"].map({"ja": "yes", "nein": "no"})},
        "'smokes' has a value that the model has never seen in 200 of 200 rows",
    ),
    "months for years": ({"age": 12 * WEEK["age"]}, "'age' is far out of range in 200 of 200 rows"),
    "decades": ({"age": WEEK["age"] / 12}, "'age' is far out of range in 200 of 200 rows"),
    "no percent sign": ({"share": 5}, "'share' is far out of range in 200 of 200 rows"),
}


@pytest.mark.parametrize(("change", "message"), DEPARTURES.values(), ids=DEPARTURES)
def test_a_column_unlike_the_train_rows_is_named_with_its_count(
    rule, command, tmp_path, change, message
):
    week = WEEK.assign(**change)
    with pytest.warns(UserWarning, match=message) as caught:
        rule.decide(week)
    assert [warning.filename for warning in caught] == [__file__]
    status, said = command(week, "--strict")
    assert status == 1 and message in said
    assert [path.name for path in tmp_path.iterdir()] == ["week.csv"]
    status, said = command(week)
    assert (status, said.count("Warning")) == (0, 1) and message in said


def test_a_single_odd_cell_counts_only_among_a_few_rows(rule, command):
    week = WEEK.assign(age=[700, *WEEK["age"][1:]])
    assert command(week[:80], "--strict")[0] == 0
    with pytest.warns(UserWarning, match="'age' is far out of range in 1 of 5 rows"):
        rule.decide(week[:5])


def test_strict_passes_a_week_like_the_train_rows(command):
    assert command(WEEK, "--strict")[0] == 0


@pytest.mark.parametrize("n_new", [20, 2000])
def test_rows_like_the_train_rows_are_seldom_warned_of(n_new):
    """Though they have long tails, gaps and rare categories, as the train rows do."""

    def draw(rng, n):
        columns = {f"amount {j}": rng.exponential(size=n) for j in range(5)}
        columns |= {f"gap {j}": np.where(rng.random(n) < 0.03, np.nan, j) for j in range(5)}
        columns |= {f"shop {j}": np.char.add("s", rng.zipf(2, n).astype(str)) for j in range(5)}
        return pd.DataFrame(columns)

    n_warned = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        schema = Columns.fit(draw(rng, 300), encodes=True)
        n_warned += bool(schema.departures(schema.count(schema.read(draw(rng, n_new))), n_new))
    assert n_warned <= 2


def test_a_rule_of_format_1_has_no_profile_and_gives_no_warning(request):
    folder = request.config.rootpath / "tests/storage/format-1"
    rule, rows = rw.load(folder / "study.rw"), pd.read_csv(folder / "rows.csv")
    with warnings.catch_warnings(action="error"):
        rule.decide(rows.assign(**{rule.columns[0]: np.nan}))
    assert not any(column.profile for column in rule.schema)


@pytest.mark.parametrize("convert", [pl.from_pandas, pl.LazyFrame, pa.Table.from_pandas])
def test_polars_and_arrow_tables_are_matched_by_name(rule, convert):
    pd.testing.assert_frame_equal(rule.decide(convert(WEEK.iloc[:, ::-1])), rule.decide(WEEK))
    table = patients()[["dose", "age", "outcome"]]
    ours, theirs = (rw.Study(t, "outcome", model=logistic()) for t in (table, convert(table)))
    pd.testing.assert_frame_equal(theirs.train().decisions(), ours.train().decisions())


def test_scikit_learn_may_be_set_to_give_frames(rule):
    with sklearn.config_context(transform_output="pandas"):
        table = patients().assign(age=lambda frame: frame["age"][5:])
        study = rw.Study(table, "outcome", model=logistic()).train()
        assert study.model.decide(study.rows()).equals(study.decisions())
        found = rule.decide(WEEK)
    pd.testing.assert_frame_equal(found, rule.decide(WEEK))


def test_the_rules_id_and_theta_stand_beside_each_decision(rule, command):
    status, said = command(WEEK, "--with-rule")
    assert status == 0 and f"Rule {rule.id}, saved {rule.saved_at}." in said
    out = pd.read_csv("out.csv", dtype={"decision_rule": str})
    assert set(out["decision_rule"]) == {rule.id}
    np.testing.assert_allclose(out["decision_theta"], rule.theta_)
    assert out["decision_rejected"].equals(out["decision_doubt"] > out["decision_theta"])
