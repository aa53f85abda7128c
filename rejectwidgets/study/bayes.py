"""The best possible rule for a generated example, and what a model costs on average beside it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from contourpy import contour_generator
from scipy.special import softmax

from rejectwidgets.analysis.policy import Policy
from rejectwidgets.analysis.predictions import Predictions
from rejectwidgets.analysis.report import Report
from rejectwidgets.core.labels import label_array
from rejectwidgets.data.examples import FEATURES, Mixtures, source_of
from rejectwidgets.study.fitted import Fitted
from rejectwidgets.study.state import State

NODES, STRIDE = 4181, 2584  # a Fibonacci lattice: no two nodes share a coordinate
REACH = 4.5  # standard deviations that the lattice covers
GRID = 60  # nodes along each side, for the lines


class BayesRule:
    """Costs are integrals over the true densities, so they owe nothing to a sample's luck."""

    def __init__(self, source: Mixtures) -> None:
        self._source, self._classes = source, label_array(source.centres)
        centres, reach = np.vstack([*source.centres.values()]), REACH * source.sigma
        shares = np.outer(np.arange(NODES), [1, STRIDE]) % NODES / NODES
        nodes = centres.min(axis=0) - reach + shares * (np.ptp(centres, axis=0) + 2 * reach)
        joint = np.exp(source.log_joint(nodes))
        matters = joint.sum(axis=1) > 1e-5 * joint.max()
        self._nodes, self._joint = nodes[matters], joint[matters]
        self._truth = self._true_predictions(self._nodes)
        self._of_model: tuple[Fitted, Predictions] | None = None
        self._on_grid: tuple[object, Predictions] | None = None

    @classmethod
    def of(cls, state: State) -> "BayesRule | None":
        """Return the rule where the rows are an example's own, and nothing else sets the costs."""
        dataset = state.base
        plain = dataset.sample_weight is None and dataset.reviewer is None
        whole = set(dataset.columns) <= set(FEATURES) and dataset.target == "label"
        if not (plain and whole) or state.scores is not None or state.policy.stakes:
            return None
        source = source_of(dataset.frame)
        return cls(source) if source and dataset.classes.tolist() == [*source.centres] else None

    def cost(self, policy: Policy) -> float:
        """Return the least cost a case that any rule can have."""
        return self._mean_cost(replace(policy, threshold=None), self._truth)

    def cost_of(self, state: State) -> float:
        """Return what a study's rule costs a case."""
        fitted = state.trained
        if self._of_model is None or self._of_model[0] is not fitted:
            rows = fitted.rule.schema.read(pd.DataFrame(self._nodes, columns=FEATURES))
            predictions = state.policy.attached(fitted.rule.predictor.predict(rows), rows)
            self._of_model = fitted, predictions
        return self._mean_cost(state.policy, self._of_model[1])

    def lines(
        self, policy: Policy, across: tuple[float, float], up: tuple[float, float]
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Return the borders between the classes, and the edges of the reject band."""
        x, y = np.meshgrid(np.linspace(*across, GRID), np.linspace(*up, GRID))
        if self._on_grid is None or self._on_grid[0] != (across, up):
            self._on_grid = (across, up), self._true_predictions(np.c_[x.ravel(), y.ravel()])
        cases = replace(policy, threshold=None).apply(self._on_grid[1]).cases
        reject = np.full(x.size, np.inf) if cases.reject_cost is None else cases.reject_cost
        costs = np.vstack([cases.label_costs.T, reject]).reshape(-1, *x.shape)
        # Logarithms are nearly linear between the nodes, where the costs themselves jump.
        logs = np.log(costs - min(costs.min(), 0) + 1e-300)

        def outline(k: int, rivals: np.ndarray) -> list[np.ndarray]:
            lead = np.delete(rivals, k, axis=0).min(axis=0) - logs[k]
            return [*map(np.asarray, contour_generator(x, y, lead).lines(0))]

        labels, rejects = range(len(self._classes)), (costs[-1] < costs[:-1].min(axis=0)).any()
        borders = [line for k in labels[:-1] for line in outline(k, logs[:-1])]
        return borders, [line for k in labels for line in outline(k, logs)] if rejects else []

    def _true_predictions(self, spots: np.ndarray) -> Predictions:
        proba, priors = softmax(self._source.log_joint(spots), axis=1), self._source.priors
        return Predictions(proba=proba, classes=self._classes, sample_priors=np.array(priors))

    def _mean_cost(self, policy: Policy, at_nodes: Predictions) -> float:
        """Each node is a case of each class, weighted by that class's density there."""
        node, truth = np.indices(self._joint.shape).reshape(2, -1)
        cases = replace(at_nodes, index=None).take(node)
        return Report(policy.apply(replace(cases, truth=truth, weights=self._joint.ravel()))).cost
