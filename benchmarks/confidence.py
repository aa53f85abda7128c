"""Studies of confidence scores: intervals, guarantees beside MAPIE, cascades, and speed.

A log is a population, and each run draws its rows from it with replacement. So a rule's true cost,
risk and coverage are its figures on the whole log.

The generated logs hold a log-probability, a margin and a grade. In the real ones, the largest
language model is the reviewer of the others. MAPIE runs Learn-then-Test by its defaults, on the
same tuning rows. The figures in the manual are from MAPIE 1.6, 100 runs a log and 500 a generated
cascade, whose best cut-off is found by brute force.

Run: python benchmarks/confidence.py [FOLDER] [--runs 200] [--only promises cascades speed]

A folder's CSV files have "NAME logprob" and "NAME correct" for each model, from small to large; or
"truth", "reviewer" and a probability for each class. `promises` needs `pip install mapie`.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import rejectwidgets as rw

ROWS = 2000  # of a run: half tune, and half test
LEAST_COVERED, MOST_BROKEN, LEAST_OF_MAPIE, MOST_OF_BEST, MOST_TIME = 0.93, 0.05, 0.97, 1.03, 3


def generated(n_rows=100_000):
    """Yield logs of `score`, `correct`, and whether a `reviewer`, who shares the trouble, was."""
    rng = np.random.default_rng(0)
    ease, noise = rng.normal(size=(2, n_rows))
    correct = rng.random(n_rows) < expit(1.3 + 1.8 * ease)
    reviewer = rng.random(n_rows) < expit(2.6 + 1.2 * ease)
    seen = ease + 0.5 * noise
    scores = {
        "log-probability": np.where(seen < -2.2, -np.inf, -np.exp(-3 * seen - 4)),
        "margin": 7 * seen + 20,
        "grade": np.digitize(seen, [-1.3, -0.6, 0, 0.7]) + 1.0,
    }
    for name, score in scores.items():
        yield name, pd.DataFrame({"score": score, "correct": correct, "reviewer": reviewer})


def given(folder):
    """Yield the same of each file: each model with the largest as its reviewer."""
    for path in sorted(folder.glob("*.csv")):
        log = pd.read_csv(path)
        models = [name.removesuffix(" logprob") for name in log if name.endswith(" logprob")]
        for model in models[:-1]:
            names = [f"{model} logprob", f"{model} correct", f"{models[-1]} correct"]
            columns = ["score", "correct", "reviewer"]
            yield f"{path.stem}: {model}", log[names].set_axis(columns, axis=1)
        if not models:
            proba = log.drop(columns=["truth", "reviewer"])
            answers = {"correct": proba.idxmax(axis=1), "reviewer": log["reviewer"]}
            right = {name: answer == log["truth"] for name, answer in answers.items()}
            yield path.stem, pd.DataFrame({"score": proba.max(axis=1), **right})


def studies(log, runs, fee, reviewed):
    for seed in range(runs):
        rows = log.sample(ROWS, replace=True, random_state=seed, ignore_index=True)
        reviewer = rows["reviewer"] if reviewed else None
        costs = rw.Costs(1, fee)
        study = rw.Study.from_confidence(
            rows["correct"], rows["score"], costs=costs, reviewer=reviewer
        )
        yield study, rows.loc[study.rows("tuning").index]


def cost(log, rejected, fee):
    return np.where(rejected, fee + ~log["reviewer"].to_numpy(), ~log["correct"].to_numpy()).mean()


def accepted_by_mapie(tuning, log, bound):
    """Learn-then-Test on precision, by MAPIE's defaults, with a threshold at each percentile."""
    from mapie.risk_control import BinaryClassificationController

    ordered = np.sort(tuning["score"])

    def ranks(scores):
        rank = ordered.searchsorted(scores, "right") / len(ordered)
        return np.c_[1 - rank, rank]

    controller = BinaryClassificationController(ranks, "precision", 1 - bound, 0.95)
    controller.calibrate(tuning["score"].to_numpy(), tuning["correct"].to_numpy(int))
    if controller.best_predict_param is None:
        return np.zeros(len(log), bool)
    return ranks(log["score"].to_numpy())[:, 1] >= controller.best_predict_param


def promises(logs, runs):
    """The bound is the risk of each log's surer 60%."""
    print("| log | bound | guarantee broken | coverage | MAPIE's |")
    figures = []
    for name, log in logs:
        bound = float(1 - log["correct"][log["score"] >= log["score"].quantile(0.4)].mean())
        bound, found = max(round(bound + 0.005, 2), 0.02), []
        for study, tuning in studies(log, runs, 0.2, reviewed=False):
            try:
                study.adopt_threshold(max_risk=bound)
                accepted = log["score"] >= study.model.cutoff
            except ValueError:
                accepted = np.zeros(len(log), bool)
            broken = accepted.any() and 1 - log["correct"][accepted].mean() > bound
            found.append((broken, accepted.mean(), accepted_by_mapie(tuning, log, bound).mean()))
        figures.append(means := np.mean(found, axis=0))
        print(f"| {name} | {bound:.0%} | {means[0]:.1%} | {means[1]:.3f} | {means[2]:.3f} |")
    broken, ours, theirs = np.transpose(figures)
    print(f"| all | | {broken.mean():.1%} | {ours.mean():.3f} | {theirs.mean():.3f} |")
    return broken.mean() <= MOST_BROKEN and (ours >= LEAST_OF_MAPIE * theirs).all()


def brute_force(tuning, fee):
    """Return the cheapest of all cut-offs; answers below it are passed on."""
    cutoffs = np.append(np.unique(tuning["score"]), np.inf)
    passed_on = tuning["score"].to_numpy() < cutoffs[:, None]
    paid = np.where(passed_on, fee + ~tuning["reviewer"].to_numpy(), ~tuning["correct"].to_numpy())
    return cutoffs[paid.mean(axis=1).argmin()]


def cascades(logs, runs):
    """The fee makes either model alone as dear as the other, and is at least 0.02."""
    print("| log | cost interval covers | cost, of brute force's | of the cheaper model alone |")
    figures = []
    for name, log in logs:
        fee, found = max(log["reviewer"].mean() - log["correct"].mean(), 0.02), []
        for study, tuning in studies(log, runs, fee, reviewed=True):
            ours = cost(log, study.model.decide(log["score"])["rejected"], fee)
            low, high = study.evaluate().cost_interval
            best = cost(log, log["score"] < brute_force(tuning, fee), fee)
            found.append((low <= ours <= high, ours, best))
        covered, ours, best = np.mean(found, axis=0)
        alone = min(cost(log, everyone, fee) for everyone in (False, True))
        figures.append((covered, ours / best))
        print(f"| {name} | {covered:.1%} | {ours / best:.3f} | {ours / alone:.2f} |")
    covered, ratios = np.transpose(figures)
    print(f"| all | {covered.mean():.1%} | {ratios.mean():.3f} | |")
    return covered.mean() >= LEAST_COVERED and ratios.max() <= MOST_OF_BEST


def speed(repeats=3):
    log = dict(generated(1_000_000))["margin"]

    def studied(reviewer=None, **constraint):
        study = rw.Study.from_confidence(log["correct"], log["score"], reviewer=reviewer)
        study.adopt_threshold(**constraint)
        report = study.evaluate()
        return report.cost_interval, report.aurc, report.auc

    def seconds(job):
        began = time.process_time()
        job()
        return time.process_time() - began

    jobs = {
        "roc_auc_score": lambda: roc_auc_score(log["correct"], log["score"]),
        "the cheapest θ": studied,
        "a guarantee": lambda: studied(max_risk=0.1),
        "a reviewer": lambda: studied(log["reviewer"]),
    }
    times = np.min([[seconds(job) for job in jobs.values()] for _ in range(repeats)], axis=0)
    for name, taken in zip(jobs, times, strict=True):
        print(f"| {name} | {taken:.2f} s | {taken / times[0]:.2f} |")
    return times.max() <= MOST_TIME * times[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", nargs="+", default=["promises", "cascades", "speed"])
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    logs = list(given(options.folder) if options.folder else generated())
    checks = {
        "promises": lambda: promises(logs, options.runs),
        "cascades": lambda: cascades(logs, options.runs),
        "speed": speed,
    }
    missed = [name for name in options.only if not checks[name]()]
    sys.exit(f"Missed: {missed}" if missed else 0)


if __name__ == "__main__":
    main()
