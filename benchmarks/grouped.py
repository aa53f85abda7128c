"""How often guarantees and intervals fail on grouped rows, beside two simpler methods.

Each patient has one class and several rows. A row's margin, its score toward the true class, is
normal, and a share `alike` of its variance is the patient's. So the true risk, coverage and cost
of any θ, per case, are closed forms. The peers ignore the groups, or keep one row of each.

The bound is a risk of 8% on 400 groups, and the cost interval is judged on 400 and on 80. One row a
group bounds the risk of the typical group and not of the typical case, so it fails where large
groups are harder.

Run: python benchmarks/grouped.py [--runs 2000]
"""

import argparse

import numpy as np
from scipy.special import expit, logit
from scipy.stats import geom, norm

import rejectwidgets as rw

N_GROUPS, BOUND = 400, 0.08
SIZES = np.arange(1, 301)
SIZE_ODDS = {
    "10": SIZES == 10,
    "1 to 20": SIZES <= 20,
    "geometric, mean 6": geom.pmf(SIZES, 1 / 6),
    "lognormal(1, 1)": np.diff(norm.cdf(np.log(SIZES) - 1), prepend=0),
}
# The sizes, how alike a group's rows are, and whether groups of over 15 rows are harder.
PROBLEMS = [
    ("10", 0.9, False),
    ("1 to 20", 0.5, False),
    ("1 to 20", 0.9, False),
    ("1 to 20", 1.0, False),
    ("geometric, mean 6", 0.5, False),
    ("geometric, mean 6", 0.9, False),
    ("lognormal(1, 1)", 0.5, False),
    ("lognormal(1, 1)", 0.9, False),
    ("1 to 20", 0.7, True),
    ("lognormal(1, 1)", 0.9, True),
]


def mean_margin(sizes, related):
    return np.where(sizes > 15, 0.6, 1.25) if related else np.ones(len(sizes))


def draw(rng, odds, alike, related, n_groups):
    sizes = rng.choice(SIZES, n_groups, p=odds / odds.sum())
    groups = np.repeat(np.arange(n_groups), sizes)
    shared = mean_margin(sizes, related) + np.sqrt(alike) * rng.normal(size=n_groups)
    margin = shared[groups] + np.sqrt(1 - alike) * rng.normal(size=len(groups))
    y = rng.integers(2, size=n_groups)[groups]
    return y, expit(2 * margin * (2 * y - 1)), groups


def truth(thetas, odds, related):
    """Return the share of all cases that each θ accepts, and that it accepts wrongly."""
    edge = logit(1 - np.clip(thetas, 0, 0.5))[:, None] / 2
    mean, cases = mean_margin(SIZES, related), odds * SIZES / (odds @ SIZES)
    right, wrong = norm.sf(edge - mean) @ cases, norm.sf(edge + mean) @ cases
    return right + wrong, wrong


def chosen(y, p, **options):
    try:
        return rw.choose_threshold(y, p, max_risk=BOUND, **options).theta
    except ValueError:
        return 0.0  # a refusal accepts nothing


def simulate(sizes, alike, related, runs):
    rng, odds, thetas, intervals = np.random.default_rng(0), SIZE_ODDS[sizes], [], []
    for _ in range(runs):
        y, p, groups = draw(rng, odds, alike, related, N_GROUPS)
        one = np.unique(groups, return_index=True)[1]
        thetas.append([chosen(y, p, groups=groups), chosen(y[one], p[one]), chosen(y, p)])
        few = groups < N_GROUPS // 5
        reports = (rw.evaluate(y[rows], p[rows], groups=groups[rows]) for rows in (..., few))
        intervals.append([report.cost_interval for report in reports])
    cells = [sizes + ", large ones harder" * related, f"{alike:g}"]
    for column in np.transpose(thetas):
        coverage, wrong = truth(column, odds, related)
        cells.append(f"{np.mean(wrong > BOUND * coverage):.1%}, {coverage.mean():.2f}")
    coverage, wrong = truth(np.array([0.2]), odds, related)
    cost, (low, high) = wrong + 0.2 * (1 - coverage), np.moveaxis(intervals, 2, 0)
    cells += [f"{held:.1%}" for held in np.mean((low <= cost) & (cost <= high), axis=0)]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print("Runs broken and mean coverage; then how often the cost interval covers.")
    print("| Rows a group | Alike | groups= | One row a group | Ignored | 400 groups | 80 groups |")
    for problem in PROBLEMS:
        simulate(*problem, runs)
