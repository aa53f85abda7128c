"""The whole loop, by the documented calls: study, adopt, deploy, audit, record, retrain, adopt.

Each certified rule is judged on 100,000 fresh cases of new groups. Each batch's intervals are
judged against the cost and the risk that the batch really had.

Run: python benchmarks/whole_loop.py [--runs 5]
"""

import argparse
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw

REVIEW, JUDGED_CASES = 0.4, 100_000
MOST_BROKEN, LEAST_COVERED, LEAST_POWER = 0.05, 0.93, 0.8


@dataclass(frozen=True)
class Setting:
    audit: float
    bound: str = "max_risk"  # of 5%; a bound on misses is 10%
    positives: float = 0.5
    cases: int = 5000  # in a batch
    group_size: int = 1
    copies: int = 1
    reviewer_error: float = 0.0  # the true outcomes of the queue's cases then come later
    answered: float = 1.0  # the share of the queue, from its top

    @property
    def constraint(self):
        return {self.bound: 0.05 if self.bound == "max_risk" else 0.1}


SETTINGS = {
    "2% audits": Setting(0.02),
    "25% audits": Setting(0.25),
    "2% positives, 2% audits": Setting(0.02, "max_miss_rate", 0.02, 20_000),
    "10% positives, 25% audits": Setting(0.25, "max_miss_rate", 0.1, 10_000),
    "groups of 10": Setting(0.25, group_size=10),
    "each case three times": Setting(0.25, copies=3),
    "reviewers err on 10%": Setting(0.1, reviewer_error=0.1),
    "the top 30% answered": Setting(0.1, answered=0.3),
}


def draw(setting, n_cases, rng, first=0):
    """Cases of one group share their class and much of their noise."""
    n_distinct = n_cases // setting.copies
    group = np.arange(n_distinct) // setting.group_size
    bad = (rng.random(group[-1] + 1) < setting.positives)[group]
    noise = 0.8 * rng.normal(size=group[-1] + 1)[group] + 0.6 * rng.normal(size=n_distinct)
    columns = {"x": 2.6 * bad + noise, "z": rng.normal(size=n_distinct), "customer": first + group}
    frame = pd.DataFrame(columns).assign(outcome=np.where(bad, "bad", "good"))
    frame = frame.loc[frame.index.repeat(setting.copies)]
    return frame.set_axis(pd.RangeIndex(first, first + len(frame), name="case"))


def is_broken(rule, setting, fresh):
    decided = rule.decide(fresh)
    errors = ~decided["rejected"] & (decided["label"] != fresh["outcome"])
    among = ~decided["rejected"] if setting.bound == "max_risk" else fresh["outcome"] == "bad"
    return errors[among].mean() > setting.constraint[setting.bound]


def first_rule(setting, rng):
    frame, group = draw(setting, 40_000, rng, 10**8), "customer" if setting.group_size > 1 else None
    options = {"columns": ["x", "z"], "costs": rw.Costs(reject=REVIEW), "group": group}
    study = rw.Study(frame, "outcome", model=LogisticRegression(), positive="bad", **options)
    study.train().adopt_threshold(**setting.constraint)
    return study.model


def work(deployment, setting, number, rng):
    """Decide a batch and answer its queue. Return whether its two intervals cover."""
    frame = draw(setting, setting.cases, rng, 10**6 * number)
    truth = frame.pop("outcome")
    decided = deployment.decide(frame, number, audit=setting.audit)
    queue = deployment.queue().index.intersection(truth.index, sort=False)
    seen = truth[queue[: round(setting.answered * len(queue))]]
    slips = pd.Series(rng.random(len(truth)) < setting.reviewer_error, truth.index)
    deployment.record(seen.where(~slips[seen.index], seen.map({"bad": "good", "good": "bad"})))
    if setting.reviewer_error:
        deployment.record_outcomes(seen)
    wrong, accepted = decided["label"] != truth, ~decided["rejected"]
    real = {
        "cost": np.where(accepted, wrong, REVIEW + slips).mean(),
        "risk": wrong[accepted].mean(),
    }
    figures = deployment.summary().loc[number]
    ends = {name: figures[[f"{name}_low", f"{name}_high"]].to_numpy(float) for name in real}
    return [
        low - 1e-9 <= real[name] <= high + 1e-9
        for name, (low, high) in ends.items()
        if not np.isnan(low + high + real[name])
    ]


def run(setting, seed, n_rounds=10):
    """Return, for each retraining, whether it was certified and broke; and the intervals' fates."""
    rng, rounds, covered = np.random.default_rng(seed), [], []
    fresh = draw(setting, JUDGED_CASES * setting.copies, rng)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        deployment = rw.Deployment(Path(folder, "desk.db"), rule=first_rule(setting, rng))
        for number in range(1, n_rounds + 1):
            covered += work(deployment, setting, number, rng)
            study = deployment.study(random_state=number).train()
            deployment.adopt(study.model)
            rounds.append((study.threshold.met, is_broken(deployment.rule, setting, fresh)))
    return pd.DataFrame(rounds, columns=["certified", "broken"]), covered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    seeds, everything, all_covered = range(parser.parse_args().runs), [], []
    print("| Setting | Retrainings | Certified | Bound broken | Intervals | Cover |")
    print("| --- " * 6 + "|")
    for name, setting in SETTINGS.items():
        runs = [run(setting, seed) for seed in seeds]
        rounds, covered = pd.concat(r for r, _ in runs), [c for _, each in runs for c in each]
        everything.append(rounds)
        all_covered += covered
        counts = len(rounds), *rounds.sum(), len(covered), f"{np.mean(covered):.1%}"
        print("|", " | ".join(map(str, (name, *counts))), "|", flush=True)
    rounds, large = pd.concat(everything), Setting(0.25, "max_miss_rate", 0.1, 40_000)
    broken = rounds["broken"].sum() / rounds["certified"].sum()
    power = np.mean([run(large, seed, 1)[0]["certified"][0] for seed in range(10)])
    print(f"\nBroken: {broken:.1%} of certifications. Intervals cover {np.mean(all_covered):.1%}.")
    print(f"With 40,000 cases, 10% positives and 25% audits, {power:.0%} of 10 runs certify.")
    return int(broken > MOST_BROKEN or np.mean(all_covered) < LEAST_COVERED or power < LEAST_POWER)


if __name__ == "__main__":
    raise SystemExit(main())
