"""How often the guarantees fail, and what coverage they keep, where the truth is known.

The rows come from the two-Gaussians problem with its true posteriors, so the true risk, miss rate
and coverage of each chosen θ are closed forms.

Run: python benchmarks/guarantee.py [--runs 10000]
"""

import argparse

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm

import rejectwidgets as rw

# The share of positives, the tuning rows, the constraint and its bound.
PROBLEMS = [(0.5, 2000, "max_risk", 0.08), (0.02, 5000, "max_miss_rate", 0.1)]


def truth(theta, prior):
    """Return the coverage, risk and miss rate of a threshold."""
    edge = logit(np.minimum(theta, 0.5))
    low, high = (edge - logit(prior)) / 2, (-edge - logit(prior)) / 2  # the reject band in x
    missed, alarms = norm.cdf(low - 1), norm.sf(high + 1)
    coverage = prior * (missed + norm.sf(high - 1)) + (1 - prior) * (alarms + norm.cdf(low + 1))
    risk = (prior * missed + (1 - prior) * alarms) / coverage
    return {"coverage": coverage, "max_risk": risk, "max_miss_rate": missed}


def simulate(prior, n_rows, constraint, bound, runs):
    rng, thetas = np.random.default_rng(0), []
    for _ in range(runs):
        y = (rng.random(n_rows) < prior).astype(int)
        p = expit(2 * rng.normal(2 * y - 1) + logit(prior))
        thetas.append(rw.choose_threshold(y, p, positive=1, **{constraint: bound}).theta)
    chosen = truth(np.array(thetas), prior)
    oracle = brentq(lambda theta: truth(theta, prior)[constraint] - bound, 1e-6, 0.5)
    print(
        f"{constraint}={bound}, {n_rows:,} rows, {prior:.0%} positive: "
        f"{np.mean(chosen[constraint] > bound):.1%} of {runs:,} runs exceed the bound; "
        f"mean coverage {chosen['coverage'].mean():.3f}, "
        f"an oracle's {truth(oracle, prior)['coverage']:.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    for problem in PROBLEMS:
        simulate(*problem, runs)
