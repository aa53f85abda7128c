"""Uses that the README, the manual and the tutorials show. It asserts no wording."""

from importlib.metadata import version
from pathlib import Path

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rejectwidgets as rw
from rejectwidgets.cli import main

DECISION = ["label", "rejected", "confidence", "doubt", "expected_cost"]
FEATURES = ["x1", "x2"]
QUICK = {"n_prototypes": 1, "covariance": "tied", "component": "gaussian", "max_epochs": 2}
EVEN, RARE = {"no": 0.5, "yes": 0.5}, {"no": 0.9, "yes": 0.1}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    yes = np.arange(600) % 2 == 1
    x1 = rng.normal(3 * yes - 1.5)
    columns = {"x1": x1, "x2": rng.normal(size=600), "y": np.where(yes, "yes", "no")}
    columns |= {"p": 1 / (1 + np.exp(-3 * x1)), "amount": rng.uniform(1, 2, 600)}
    columns |= {"site": np.arange(600) // 6, "day": np.arange(600), "shift": list("abc") * 200}
    return pd.DataFrame(columns, index=np.arange(600) + 1000)


@pytest.fixture
def study(table):
    return rw.Study(table, "y", model=LogisticRegression(), columns=FEATURES).train()


def test_reject_classifier(table, tmp_path):
    X, y = table[FEATURES], table.y
    settings = {"temperature": 1.0, "objective": "mended", "theta_init": 0.3, "learning_rate": 0.02}
    settings |= {"alpha": 10.0, "zeta": 0.03, "batch_size": 128, "neural_gas": True, "n_jobs": 1}
    settings |= {"outlier_rate": 0.05, "verbose": False, "random_state": 0}
    model = rw.RejectClassifier(rw.Costs(), **QUICK, **settings)
    assert model.fit(X, y) is model
    assert settings.items() <= clone(model).get_params().items()

    assert model.classes_.tolist() == model.prototype_labels_.tolist() == ["no", "yes"]
    assert (model.n_features_in_, list(model.feature_names_in_)) == (2, FEATURES)
    assert model.prototypes_[:, 0] == approx([-1.5, 1.5], abs=0.6)
    assert 0 < model.theta_ < 0.5 and isinstance(model.choice_, str)
    assert "loss" in model.history_ and len(model.selection_)
    assert model.score(X, y) == (model.predict(X) == y).mean() > 0.9
    assert model.decide(pd.DataFrame([[2, 0], [50, 50]], columns=FEATURES))[
        "rejected"
    ].tolist() == [0, 1]
    decisions = model.decide(X)
    assert list(decisions) == DECISION
    paid = np.where(decisions["rejected"], 0.2, decisions["label"] != y)
    assert rw.cost_scorer(model, X, y) == approx(-paid.mean())
    rw.save(model, tmp_path / "model.rw")
    assert rw.load(tmp_path / "model.rw").decide(X).equals(decisions)
    rounds = len(model.history_)
    assert len(model.set_params(warm_start=True).fit(X, y).history_) > rounds

    start = {"no": [-1, 0], "yes": [[1, 0]]}
    fixed = {"prototypes_init": start, "learn_prototypes": False, "sigma": 1.0, "max_epochs": 1}
    paper = rw.RejectClassifier(objective="paper", batch_size=None, **fixed).fit(X, y)
    assert paper.prototypes_.ravel() == approx([-1, 0, 1, 0], abs=1e-6)


def test_study(table):
    model = rw.RejectClassifier(**QUICK, random_state=0)
    study = rw.Study(table, "y", costs=rw.Costs(), model=model, columns=FEATURES, random_state=1)
    assert not study.trained and study.classifier is None
    assert (study.classes.tolist(), study.target) == (["no", "yes"], "y")
    assert all(isinstance(note, str) for note in study.notes)
    sizes = [len(study.rows(part)) for part in ("train", "tuning", "test", "all")]
    assert sizes == [360, 120, 120, 600]
    seen = set()
    traits = ["costs", "theta", "estimator", "selection", "classifier", "theta_source"]
    study.observe(lambda change: seen.add(change["name"]), traits)

    assert study.train() is study and study.trained and not hasattr(model, "classes_")
    assert study.theta == study.classifier.theta_
    assert study.truth().equals(study.truth("test"))
    assert study.truth().tolist() == study.rows()["y"].tolist()
    assert list(study.proba("tuning")) == ["no", "yes"]
    assert study.decisions().equals(rw.decide(study.proba(), theta=study.theta))
    assert study.evaluate().auc == approx(roc_auc_score(study.truth(), study.proba()["yes"]))
    report = study.evaluate("tuning", theta=1, positive="no", confidence=0.9)
    assert (report.coverage, report.positive) == (1, "no")

    study.costs = rw.Costs(reject=0.1)
    assert study.theta == 0.1
    study.theta = 0.3
    assert study.model.theta_ == 0.3
    study.theta = None
    assert study.choose_threshold(max_reject_rate=0.05).coverage >= 0.95 and study.theta == 0.1
    wish = {"max_risk": 0.2, "max_miss_rate": 0.3, "positive": "yes", "confidence": 0.9}
    adopted = study.adopt_threshold(**wish)
    assert (study.theta, study.theta_source) == (adopted.theta, adopted.description)
    study.adopt_threshold(max_reject_rate=0.05)
    study.costs = rw.Costs(reject=0.01)
    assert study.evaluate("tuning").coverage >= 0.95

    study.selection = [1000, 1001]
    assert study.selection == (1000, 1001)
    study.estimator = LogisticRegression()
    study.reset()
    assert not study.trained and study.costs == rw.Costs(reject=0.01)
    assert isinstance(study.train().classifier, LogisticRegression)
    assert seen == set(traits)


@pytest.mark.parametrize("from_scores", [False, True])
def test_the_options_of_a_study(table, from_scores):
    def make(frame=table, **options):
        if from_scores:
            options |= {"labels": ["no", "yes"], "frame": frame.drop(columns=["y", "p"])}
            return rw.Study.from_scores(frame.y, frame.p, costs=rw.Costs(), **options)
        return rw.Study(frame, "y", model=LogisticRegression(), columns=FEATURES, **options).train()

    study = make(group="site", random_state=3)
    assert not set(study.rows("test").site) & set(study.rows("tuning").site)
    study = make(time="day")
    assert study.rows("test").day.min() > study.rows("tuning").day.max()
    parts = ["tuning", "test", "test" if from_scores else "train"] * 200
    assert set(make(table.assign(part=parts), split="part").rows("tuning").part) == {"tuning"}
    for stakes in ("amount", {"yes": "amount"}):
        study = make(stakes=stakes, priors=RARE, sample_priors=EVEN)
        amount = study.rows().amount
        given = amount if stakes == "amount" else {"yes": amount}
        options = {"theta": study.theta, "stakes": given, "priors": RARE, "sample_priors": EVEN}
        assert study.decisions().equals(rw.decide(study.proba(), **options))
        assert study.model.decide(study.rows()).equals(study.decisions())


def test_a_study_of_a_file_a_fitted_model_or_a_rule(table, study, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    assert rw.Study(tmp_path / "table.csv", 2).target == "y"
    for model in (LogisticRegression().fit(table[FEATURES], table.y), study.model):
        given = rw.Study(table, "y", model=model)
        assert given.trained and len(given.rows("tuning")) == len(given.rows("test")) == 300
        assert given.proba().to_numpy() == approx(model.predict_proba(given.rows()[FEATURES]))


def test_decision_rule(study):
    rule, rows = study.model, study.rows()
    assert isinstance(rule, rw.DecisionRule) and rule.decide(rows).equals(study.decisions())
    assert (rule.theta_, rule.theta_source) == (0.2, study.theta_source)
    assert np.array_equal(
        rule.predict(rows), rule.classes_[rule.predict_proba(rows).argmax(axis=1)]
    )


def test_compare(table, study):
    models = {"new": LogisticRegression(C=0.01), "scores": study.proba("all")}
    models["fitted"] = LogisticRegression().fit(table[FEATURES], table.y)
    result = rw.compare(study, models, baseline="new", part="tuning")
    assert list(result.index) == ["This study", "new", "scores", "fitted"]
    assert {"theta", "cost", "coverage", "risk", "aurc", "auc"} <= set(result)
    own = result.loc["This study"]
    assert own["cost"] == approx(study.evaluate("tuning").cost) == result.loc["scores", "cost"]
    assert own["low"] < own["difference"] < own["high"]
    assert own["difference"] == approx(own["cost"] - result.loc["new", "cost"])
    assert list(rw.compare(study, ["LDA"]).index) == ["This study", "LDA"]


def test_read_table(tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("title\nщит|day\n1,5|01/02/2025\n?|03/04/2025\n", encoding="koi8-r")
    options = {"separator": "|", "decimal": ",", "missing": ["?"], "encoding": "koi8-r"}
    read = rw.read_table(path, header=True, skip_rows=1, day_first=True, **options)
    assert read["щит"].tolist() == approx([1.5, np.nan], nan_ok=True)
    assert read["day"].dt.month.tolist() == [2, 4]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for number, sheet in enumerate(["first", "second"]):
            pd.DataFrame({"a": [number], "b": [7]}).to_excel(book, sheet_name=sheet, index=False)
    with (tmp_path / "book.xlsx").open("rb") as file:
        assert rw.read_table(file, sheet="second").to_dict("list") == {"a": [1], "b": [7]}


VIEWS = {
    "Cases": {"by": "shift"},
    "Comparison": {"models": ["LDA"]},
    "CostEditor": {},
    "Curves": {"positive": "no"},
    "Exports": {},
    "RegionExplorer": {"plane": ("x2", "x1")},
    "ThresholdChooser": {"max_reject_rate": 0.2, "max_risk": 0.1, "max_miss_rate": 0.2}
    | {"positive": "no", "confidence": 0.9},
    "Trainer": {},
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view(study, name):
    view = getattr(rw, name)(study, **VIEWS[name])
    assert isinstance(view, rw.View) and isinstance(view, w.Widget) and view.study is study
    assert view.missing() == ""
    if name == "Comparison":
        assert view.train() is view
    study.costs = rw.Costs(reject=0.1)
    view.draw()
    view.close()
    assert view.comm is None


def test_a_view_of_your_own(study):
    class Theta(rw.View):
        watches = ("theta", "classifier")

        def __init__(self, study):
            self.words, self.field = w.Label(), w.FloatText()
            super().__init__(study, self.words, self.field)
            self.on(self.field, lambda value: setattr(study, "theta", value))

        def draw(self):
            self.words.value = str(self.study.theta)

    view = Theta(study)
    assert view.words.value == "0.2"
    view.field.value = 0.3
    assert (study.theta, view.words.value) == (0.3, "0.3")
    study.reset()
    assert view.missing()
    view.close()


def test_the_widgets_that_need_no_study(table, study):
    bench = rw.Workbench(table, "y", columns=FEATURES, costs=rw.Costs(reject=0.1))
    assert (bench.study.target, bench.study.theta) == ("y", 0.1)
    empty, given = rw.Workbench(), rw.Workbench(study)
    assert empty.study is None and given.study is study
    picker = rw.Picker([].append, target="y", costs=rw.Costs())
    ratio = rw.LikelihoodRatio(
        means=(0, 1), sigmas=(1, 2), prior=0.3, costs=rw.Costs(), rule="Bayes"
    )
    for widget in (bench, empty, given, picker, ratio):
        widget.close()
        assert widget.comm is None


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    p = pd.Series([0.1, 0.4, 0.9, 0.6] * 5, name="p")
    rw.save(rw.Study.from_scores([0, 0, 1, 1] * 5, p).model, "rule.rw")
    Path("in.txt").write_text("title\np\tnote\n0,1\t=1+1\n0,4\t?\n", encoding="koi8-r")
    flags = ["--header", "--skip-rows", "1", "--separator", "\\t", "--decimal", ","]
    flags += ["--day-first", "--encoding", "koi8-r", "--missing", "?", "-"]
    assert main(["decide", "rule.rw", "in.txt", "-o", "out.tsv", *flags]) == 0
    out = pd.read_csv("out.tsv", sep="\t", decimal=",")
    assert list(out)[:7] == ["p", "note", *(f"decision_{name}" for name in DECISION)]
    assert out["decision_rejected"].tolist() == [False, True] and out["note"][0] == "'=1+1"
    flags += ["--verbatim", "--prefix", "my_", "--no-day-first"]
    assert main(["decide", "rule.rw", "in.txt", "--output", "as_is.tsv", *flags]) == 0
    out = pd.read_csv("as_is.tsv", sep="\t", decimal=",")
    assert out["my_doubt"].tolist() == approx([0.1, 0.4]) and out["note"][0] == "=1+1"

    p.to_frame().assign(note="a").to_excel("in.xlsx", sheet_name="cases", index=False)
    assert main(["decide", "rule.rw", "in.xlsx", "-o", "out.xlsx", "--sheet", "cases"]) == 0
    assert len(pd.read_excel("out.xlsx")) == 20
    assert main(["decide", "rule.rw", "in.xlsx", "-o", "none.csv", "--no-header"]) == 1
    assert main(["decide", "absent.rw", "in.xlsx", "-o", "none.csv"]) == 1
    for words, status in ((["--version"], 0), (["decide", "-h"], 0), (["decide"], 2)):
        with pytest.raises(SystemExit) as stopped:
            main(words)
        assert stopped.value.code == status
    assert version("rejectwidgets") in capsys.readouterr().out

    launched = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launched.extend)
    monkeypatch.setenv("PATH", "")  # so that it is put back
    assert main(["--no-browser", "--port=8890"]) == 0
    assert (
        launched[-2:] == ["--no-browser", "--port=8890"]
        and len(list(tmp_path.glob("*.ipynb"))) >= 8
    )
