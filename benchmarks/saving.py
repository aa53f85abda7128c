"""How often the 95% interval of the saving a month holds the true one.

The scores are calibrated, and the rule is the Bayes rule. The true saving is that of two million
rows from the same source.

Run: python benchmarks/saving.py [--runs 1000]
"""

import argparse

import numpy as np
from scipy.special import expit, logit

import rejectwidgets as rw
from rejectwidgets.analysis.workload import Workload

SIZES = (200, 2000)
PROBLEMS = {
    "equal errors": {},
    "2% positives, a miss costs 50": {"share": 0.02, "miss": 50},
    "lognormal stakes": {"stakes": True},
    "groups of 10 alike rows": {"size": 10},
    "a reviewer who errs on 10%": {"errs": 0.1},
}


def month(rng, n_rows, share=0.5, miss=1, stakes=False, size=1, errs=0):
    groups = np.arange(n_rows) // size
    y = (rng.random(n_rows) < share)[groups] * 1
    noise = 0.9 * rng.normal(size=n_rows)[groups] + 0.19**0.5 * rng.normal(size=n_rows)
    report = rw.evaluate(
        y,
        expit(2 * (2 * y - 1 + noise) + logit(share)),
        rw.Costs.from_matrix([[0, 1], [miss, 0]], reject=0.2),
        labels=[0, 1],
        stakes=rng.lognormal(size=n_rows) if stakes else None,
        groups=groups if size > 1 else None,
        reviewer=y ^ (rng.random(n_rows) < errs) if errs else None,
    )
    return Workload(cases=1).month(report.decisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    print("| Problem |", " | ".join(f"{size:,} rows" for size in SIZES), "|")
    for name, options in PROBLEMS.items():
        true, cells = month(rng, 2_000_000, **options).saving, []
        for size in SIZES:
            months = [month(rng, size, **options) for _ in range(runs)]
            cells.append(f"{np.mean([one.low <= true <= one.high for one in months]):.1%}")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
