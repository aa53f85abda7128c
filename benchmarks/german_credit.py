"""Test cost on Hofmann's German credit data, straight from the published file.

Calling a bad loan good costs 5, the reverse 1, and a review 0.4. The figures are means over the
splits of seeds 0 to 9. The peer is logistic regression on standardised features, with C = 0.02.

Run: python benchmarks/german_credit.py PATH/TO/german.data
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rejectwidgets as rw

REVIEW = 0.4
COSTS = rw.Costs.from_matrix([[0, 1], [5, 0]], reject=REVIEW, labels=[1, 2])  # 1 good, 2 bad
MODELS = {
    "`RejectClassifier`": None,
    "logistic regression, C = 0.02": make_pipeline(StandardScaler(), LogisticRegression(C=0.02)),
}


def main(path):
    print("| model | test cost | standard error |\n| --- | --- | --- |")
    means = []
    for name, model in MODELS.items():
        studies = (rw.Study(path, -1, costs=COSTS, model=model, random_state=s) for s in range(10))
        costs = [study.train().evaluate("test").cost for study in studies]
        means.append(np.mean(costs))
        print(f"| {name} | {means[-1]:.3f} | {np.std(costs, ddof=1) / len(costs) ** 0.5:.3f} |")
    return None if means[0] < REVIEW else "It costs no less than reviewing every case."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
