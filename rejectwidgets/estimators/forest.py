"""A forest's trees: scikit-learn grows them, and the core keeps them as plain arrays."""

import math

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from rejectwidgets.core.trees.ensemble import Trees

MAX_FEATURES = 24  # tried at a node, unless the square root of their number is more


def grow_tree(
    bins: np.ndarray, truth: np.ndarray, weights: np.ndarray, n_classes: int, seed: int
) -> Trees:
    """Grow one full tree, whose leaves hold the classes' shares."""
    n_features = bins.shape[1]
    tried = max(math.isqrt(n_features), min(math.ceil(n_features / 3), MAX_FEATURES))
    splitter = "best" if seed % 4 else "random"  # some random cuts smooth the vote
    model = DecisionTreeClassifier(
        criterion="entropy", splitter=splitter, max_features=tried, random_state=seed
    )
    # Labels of one class a row would be warned of as a quantity.
    present, labels = np.unique(truth, return_inverse=True)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model.fit(bins.astype(np.float32, order="F"), labels, weights, check_input=False)
    tree = model.tree_
    nodes, is_leaf = np.arange(tree.node_count), tree.children_left < 0
    children = np.column_stack([tree.children_left, tree.children_right])
    shares = tree.value[:, 0]
    # Most leaves are of one class, and those share a row of values.
    mixed = np.flatnonzero(is_leaf & (shares.max(axis=1) < 1))
    values = np.eye(n_classes + len(mixed), n_classes, dtype=np.float32)
    values[n_classes:, present] = shares[mixed]
    leaves = present[shares.argmax(axis=1)]
    leaves[mixed] = n_classes + np.arange(len(mixed))
    return Trees(
        np.zeros(1, dtype=np.int32),
        np.where(is_leaf, 0, tree.feature).astype(np.int32),
        np.where(is_leaf, 0, tree.threshold).astype(np.uint8),
        np.where(is_leaf[:, None], nodes[:, None], children).astype(np.int32),
        leaves.astype(np.int32),
        values,
    )
