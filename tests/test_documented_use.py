"""A program that follows the README, the manual and the tutorials. It asserts no wording."""

import dataclasses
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
ROC_FIELDS = [
    "false_alarm_rate",
    "sensitivity",
    "auc",
    "cheapest_cut",
    "cheapest_cost",
    "cheapest_point",
    "iso_cost_slope",
    "band",
]
LECTURE = {
    "Logistic regression",
    "LDA",
    "MLP",
    "SVM",
    "Least squares",
    "Kernel discriminant",
    "QDA",
    "Basis functions",
    "Deep network",
}
QUEUE = ["decision_label", "decision_confidence", "decision_doubt", "decision_saving"]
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


def test_costs():
    costs = rw.Costs(10, 3, 0, reviewer_error=0.1)
    assert (costs.error, costs.reject, costs.correct, costs.reviewer_error) == (10, 3, 0, 0.1)
    assert (costs.matrix, costs.labels) == (None, None)
    assert costs.bayes_theta(["a", "b"]) == approx(0.4)
    assert rw.Costs(reject=None).bayes_theta([0, 1]) == np.inf
    assert eval(repr(costs), {"Costs": rw.Costs}) == costs

    costs = rw.Costs.from_matrix([[0, 1], [5, 0]], [0.4, 0.5], labels=["b", "a"], reviewer_error=0)
    assert (costs.matrix, costs.labels, costs.error) == (((0, 1), (5, 0)), ("b", "a"), None)
    table = costs.table(["a", "b"])
    assert (table.matrix.tolist(), table.reject.tolist()) == ([[0, 5], [1, 0]], [0.5, 0.4])
    assert (table.scale, table.bayes_theta) == approx((5 / 3, 0.27))


def test_decide():
    p = pd.Series([0.05, 0.3, 0.9], list("uvw"))
    decisions = rw.decide(p, rw.Costs(), labels=["no", "yes"])
    assert list(decisions) == DECISION and list(decisions.index) == list("uvw")
    assert decisions["label"].tolist() == ["no", "no", "yes"]
    assert decisions["confidence"].tolist() == approx([0.95, 0.7, 0.9])
    assert decisions["doubt"].tolist() == approx([0.05, 0.3, 0.1])
    assert decisions["expected_cost"].tolist() == approx([0.05, 0.2, 0.1])

    def rejected(**options):
        return rw.decide(p, labels=["no", "yes"], **options)["rejected"].tolist()

    assert rejected() == [False, True, False]
    assert rejected(theta=0.07) == [False, True, True]
    assert rejected(far=[True, False, False]) == [True, True, False]
    assert rejected(stakes=[10, 0.1, 1]) == [True, False, False]
    assert rejected(stakes={"yes": [10, 1, 10]}) == [True, True, False]
    assert rejected(priors=RARE, sample_priors=EVEN) == [False, False, True]


def test_evaluate_and_its_report():
    y, p = ["no", "no", "yes", "yes"], [0.1, 0.4, 0.9, 0.15]
    report = rw.evaluate(y, p, rw.Costs(), labels=["no", "yes"])
    assert (report.theta, report.cost, report.coverage) == approx((0.2, 0.3, 0.75))
    assert (report.risk, report.auc, report.positive) == (approx(1 / 3), 0.75, "yes")
    assert (report.never_reject_cost, report.always_reject_cost) == approx((0.25, 0.2))
    assert report.confusion.to_numpy().tolist() == [[1, 0], [1, 1]]
    assert report.rejected.to_dict() == {"no": 1, "yes": 0}
    assert report.bill.loc["no", "reject"] == approx(0.05)
    low, high = report.cost_interval
    assert low < 0.3 < high
    assert 0 < report.augrc < report.aurc < 1
    assert (report.sensitivity, report.miss_rate) == (0.5, 0.5)
    assert (report.specificity, report.false_alarm_rate) == (0.5, 0)
    assert report.rates.loc["negatives rejected", "of all cases"] == 0.5
    assert report.rates.loc["specificity", "of accepted cases"] == 1
    assert report.curve.iloc[-1][["theta", "coverage", "risk", "cost"]].tolist() == approx(
        [0.4, 1, 0.25, 0.25]
    )
    assert {"predicted", "observed", "rows", "low", "high"} <= set(report.calibration)
    assert report.calibration["rows"].sum() == 4
    for field in ROC_FIELDS:
        assert getattr(report.roc, field) is not None
    assert {"truth", "label", "rejected", "wrong", "confidence", "doubt"} <= set(report.cases)
    assert report.cases["cost"].tolist() == approx([0, 0.2, 0, 1])
    assert report.cases["saving"].tolist() == approx([-0.1, 0.2, -0.1, -0.05])
    by_group = report.by_group(groups=list("aabb"))[
        ["rows", "rejected", "cost", "coverage", "risk"]
    ]
    assert by_group.to_numpy().ravel() == approx([2, 1, 0.1, 0.5, 0, 2, 0, 0.5, 1, 0.5])

    def evaluate(**options):
        return rw.evaluate(y, p, labels=["no", "yes"], **options)

    assert evaluate(theta=1).cost == 0.25
    assert evaluate(far=[False, False, False, True]).cost == approx(0.1)
    assert evaluate(stakes=[1, 1, 1, 1.2]).cost == approx(0.35)
    assert evaluate(priors=RARE, sample_priors=RARE).cost == approx(0.14)
    assert evaluate(positive="no").false_alarm_rate == 0.5
    assert np.ptp(evaluate(confidence=0.5).cost_interval) < high - low


def test_choose_threshold_and_its_result(table):
    def choose(**options):
        chosen = rw.choose_threshold(table.y, table.p, rw.Costs(), labels=["no", "yes"], **options)
        conditions = {key: options.get(key) for key in ("stakes", "priors", "sample_priors", "far")}
        report = rw.evaluate(
            table.y, table.p, labels=["no", "yes"], theta=chosen.theta, **conditions
        )
        assert isinstance(chosen.theta, float) and isinstance(chosen.description, str)
        figures = (report.cost, report.coverage, report.risk)
        assert (chosen.cost, chosen.coverage, chosen.risk) == approx(figures)
        return report

    cheapest = choose()
    assert cheapest.cost == approx(cheapest.curve["cost"].min())
    assert choose(max_reject_rate=0.02).coverage >= 0.98
    assert choose(max_risk=0.05).risk < 0.05
    assert choose(max_risk=0.05, confidence=0.6).coverage > choose(max_risk=0.05).coverage
    assert choose(max_miss_rate=0.05, positive="no").confusion.loc["no", "yes"] < 15
    choose(stakes=table.amount, priors=RARE, sample_priors=EVEN, far=table.x2 > 2)
    with pytest.raises(ValueError):
        choose(max_risk=0.0001)


def test_reject_classifier(table, tmp_path):
    X, y = table[FEATURES], table.y
    settings = {"temperature": 1.0, "objective": "mended", "theta_init": 0.3, "learning_rate": 0.02}
    settings |= {"alpha": 10.0, "zeta": 0.03, "batch_size": 128, "neural_gas": True, "n_jobs": 1}
    settings |= {"outlier_rate": 0.05, "verbose": False, "random_state": 0}
    model = rw.RejectClassifier(rw.Costs(), **QUICK, **settings)
    *_, last = model.fit_steps(X, y)
    assert (last.progress, type(last.stage)) == (1, str) and not hasattr(model, "classes_")
    assert model.fit(X, y) is model
    assert np.array_equal(last.model.predict_proba(X), model.predict_proba(X))
    assert settings.items() <= clone(model).get_params().items()

    assert model.classes_.tolist() == model.prototype_labels_.tolist() == ["no", "yes"]
    assert (model.n_features_in_, list(model.feature_names_in_)) == (2, FEATURES)
    assert model.prototypes_[:, 0] == approx([-1.5, 1.5], abs=0.6)
    assert 0 < model.theta_ < 0.5 and isinstance(model.choice_, str)
    assert {"loss", "train_cost", "theta", "held_out_cost"} <= set(model.history_)
    assert {"candidate", "rounds", "log_loss", "temperature", "share"} <= set(model.selection_)
    assert model.score(X, y) == (model.predict(X) == y).mean() > 0.9
    assert model.is_far(pd.DataFrame([[1.5, 0], [50, 50]], columns=FEATURES)).tolist() == [0, 1]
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


def test_chow_classifier_and_the_lecture(table):
    X, y = table[FEATURES], table.y
    model = rw.ChowClassifier(LogisticRegression(), rw.Costs(), theta=0.1)
    model.fit(X, y, sample_weight=table.amount)
    proba = LogisticRegression().fit(X, y, sample_weight=table.amount).predict_proba(X)
    assert model.predict_proba(X) == approx(proba) == model.estimator_.predict_proba(X)
    assert model.decide(X)["rejected"].tolist() == (proba.min(axis=1) > 0.1).tolist()
    assert (model.theta_, model.n_features_in_, list(model.feature_names_in_)) == (0.1, 2, FEATURES)
    assert np.array_equal(model.predict(X), model.classes_[proba.argmax(axis=1)])
    for method in ("sigmoid", "isotonic", "temperature"):
        assert rw.ChowClassifier(LogisticRegression(), calibration=method).fit(X, y).theta_ == 0.2
    assert set(rw.lecture_classifiers(random_state=0)) >= LECTURE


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
    assert study.evaluate(far=np.ones(120, bool)).coverage == 0
    assert study.evaluate(theta=1, stakes=np.zeros(120)).cost == 0
    assert study.evaluate(priors=RARE, sample_priors=EVEN).cost != study.evaluate().cost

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
        assert study.model.stakes["yes"] == "amount"
        assert (study.model.priors, study.model.sample_priors) == (approx(RARE), approx(EVEN))
    assert study.model.score_labels == (("no", "yes") if from_scores else None)


def test_a_study_of_a_file_a_fitted_model_or_a_rule(table, study, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    assert rw.Study(tmp_path / "table.csv", 2).target == "y"
    for model in (LogisticRegression().fit(table[FEATURES], table.y), study.model):
        given = rw.Study(table, "y", model=model)
        assert given.trained and len(given.rows("tuning")) == len(given.rows("test")) == 300
        assert given.proba().to_numpy() == approx(model.predict_proba(given.rows()[FEATURES]))


def test_decision_rule(study, tmp_path):
    rule, rows = study.model, study.rows()
    assert isinstance(rule, rw.DecisionRule) and rule.decide(rows).equals(study.decisions())
    assert (rule.costs, rule.theta_, rule.theta_source) == (study.costs, 0.2, study.theta_source)
    assert list(rule.columns) == FEATURES and isinstance(rule.classifier, LogisticRegression)
    proba = rule.classifier.predict_proba(rule.encoder.transform(rows))
    assert rule.predict_proba(rows) == approx(proba)
    assert np.array_equal(rule.predict(rows), rule.classes_[proba.argmax(axis=1)])
    with pytest.raises(AttributeError):
        rule.theta_ = 0.5
    assert not dataclasses.replace(rule, theta_=1.0).decide(rows)["rejected"].any()

    by_hand = rw.DecisionRule(
        classes_=np.array(["no", "yes"]),
        costs=rw.Costs(),
        theta_=0.1,
        theta_source="our policy",
        classifier=None,
        encoder=None,
        columns=("p",),
        score_labels=("no", "yes"),
        stakes={"yes": "amount"},
        priors=RARE,
        sample_priors=EVEN,
    )
    rw.save(by_hand, tmp_path / "rule.rw")
    loaded = rw.load(tmp_path / "rule.rw")
    options = {"stakes": {"yes": rows.amount}, "priors": RARE, "sample_priors": EVEN}
    assert loaded.decide(rows).equals(rw.decide(rows.p, labels=["no", "yes"], theta=0.1, **options))
    assert loaded.theta_source == by_hand.theta_source == "our policy"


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


def test_exports(study, tmp_path):
    queue, decisions = rw.review_queue(study, part="tuning"), study.decisions("tuning")
    assert set(queue.index) == set(decisions.index[decisions["rejected"]])
    assert {*study.rows(), *QUEUE} <= set(queue)
    rw.write_report(study, tmp_path / "report.html")
    assert "<table" in (tmp_path / "report.html").read_text(encoding="utf-8")
    compile(rw.reproducing_code(study), "exported", "exec")


def test_examples():
    for name in ("two_gaussians", "unequal_priors", "blobs", "moons"):
        rows = rw.example(name, n_rows=60, random_state=1)
        assert list(rows) == ["x1", "x2", "label"] and len(rows) == 60
        assert not rows.equals(rw.example(name, n_rows=60, random_state=2))
        if name != "moons":
            proba = rw.true_posteriors(name, rows)
            assert set(proba) == set(rows["label"]) and proba.sum(axis=1).tolist() == approx(
                [1] * 60
            )
    assert (len(rw.example("breast_cancer")), len(rw.example("digits"))) == (569, 1797)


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
    "Trainer": {"speed": "normal"},
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view(study, name):
    view = getattr(rw, name)(study, **VIEWS[name])
    assert isinstance(view, rw.View) and isinstance(view, w.Widget) and view.study is study
    assert view.missing() == "" and all(map(study.has_trait, view.watches))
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
    assert view.words.value == "0.2" and view.words in view.body.children
    view.field.value = 0.3
    assert (study.theta, view.words.value) == (0.3, "0.3")
    study.reset()
    assert view.missing() and isinstance(view.status, w.Widget)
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
