import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from rejectwidgets.core.trees.binning import Binning
from rejectwidgets.core.trees.bitsets import BitsetTrees
from rejectwidgets.core.trees.boosting import Booster
from rejectwidgets.core.trees.ensemble import Trees
from rejectwidgets.estimators import forest


def table(n_classes, n=500):
    rng = np.random.default_rng(0)
    rows = np.hstack([rng.normal(size=(n, 3)), rng.integers(2, size=(n, 5))])
    signal = rows[:, 0] + 2 * rows[:, 4] + 0.3 * rng.normal(size=n)
    return Binning.fit(rows).apply(rows), signal.argsort().argsort() * n_classes // n


def test_bins_keep_the_order_and_tell_few_values_apart():
    rng = np.random.default_rng(0)
    rare = np.where(rng.random(2000) < 0.8, 0, rng.normal(size=2000))
    rows = np.column_stack(
        [rng.lognormal(0, 9, 2000), rng.integers(200, size=2000), rare, 0 * rare]
    )
    bins = Binning.fit(rows).apply(rows).astype(int)
    assert (np.diff(np.take_along_axis(bins, rows.argsort(axis=0), axis=0), axis=0) >= 0).all()
    counts = [len(np.unique(column)) for column in bins.T]
    common = (np.bincount(rows[:, 1].astype(int)) >= 3).sum()  # a rarer value joins a neighbour
    assert counts[0] > 200 and counts[1] == common and counts[2] > 60 and counts[3] == 1


def test_the_gaps_of_an_imputed_column_can_go_to_either_side():
    values, is_gap = np.arange(9.0), np.arange(9) % 4 == 1
    rows = np.column_stack([np.where(is_gap, 4, values), is_gap, values, is_gap])
    bins = Binning.fit(rows).apply(rows)
    assert bins.shape == (9, 5)
    assert (bins[is_gap][:, [0, 4]] == [255, 0]).all()
    np.testing.assert_array_equal(bins[~is_gap, 0], bins[~is_gap, 4])


def test_plain_arrays_score_as_scikit_learns_trees_do(monkeypatch):
    (bins, truth), grown = table(3), []
    bins = bins // 64  # so that rows of different classes share leaves

    def remembered(**settings):
        grown.append(DecisionTreeClassifier(**settings))
        return grown[-1]

    monkeypatch.setattr(forest, "DecisionTreeClassifier", remembered)
    weights = np.linspace(1, 2, 400)
    trees = [forest.grow_tree(bins[:400], truth[:400], weights, 3, seed) for seed in range(8)]
    expected = sum(tree.predict_proba(bins) for tree in grown)
    np.testing.assert_allclose(Trees.joined(trees).total(bins), expected, atol=1e-5)


def boosted(bins, truth, weights, rounds=30):
    log_priors = np.full(truth.max() + 1, -np.log(truth.max() + 1))
    booster = Booster(bins, truth, log_priors, weights, np.random.default_rng(0))
    for _ in range(rounds):
        booster.advance()
    return booster


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_boosted_trees_learn_and_give_the_scores_of_their_training(n_classes):
    bins, truth = table(n_classes)
    booster = boosted(bins, truth, np.array([np.arange(500) < 400, np.arange(500) >= 100]))
    np.testing.assert_allclose(
        booster.trees(30, [0, 1]).total(bins), booster.scores.mean(axis=0), atol=1e-4
    )
    scores = booster.scores[0, 400:]
    labels = scores[:, 0] > 0 if n_classes == 2 else scores.argmax(axis=1)
    assert np.abs(labels - truth[400:]).mean() < 0.07 * n_classes


def test_a_boosted_model_learns_nothing_from_the_rows_that_it_must_not_see():
    bins, truth = table(2)
    seen = np.arange(500) < 400
    one, other = (
        boosted(bins, y, seen[None], 5) for y in (truth, np.where(seen, truth, 1 - truth))
    )
    np.testing.assert_array_equal(one.scores, other.scores)


@pytest.mark.parametrize("n_rows", [1, 64, 333])
def test_sets_of_rows_reach_the_leaves_that_single_rows_do(n_rows):
    (bins, truth), rng = table(3), np.random.default_rng(0)
    coarse, noise = rng.integers(6, size=(6000, 4), dtype=np.uint8), rng.integers(3, size=6000)
    many_values = forest.grow_tree(coarse, noise, np.ones(6000), 3, 1)
    assert len(many_values.values) > 256
    one_leaf = forest.grow_tree(bins, 0 * truth, np.ones(500), 3, 1)
    grown = [forest.grow_tree(bins, truth, np.ones(500), 3, seed) for seed in range(30)]
    for trees, rows in (
        (boosted(bins, truth, np.ones((1, 500))).trees(30, [0]), bins),
        (Trees.joined([*grown, one_leaf]), bins),
        (one_leaf, bins),
        (many_values, coarse),
    ):
        rows = rows[:n_rows]
        np.testing.assert_allclose(BitsetTrees(trees).total(rows), trees.total(rows), atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_sets_of_rows_agree_with_a_walk_down_random_trees(seed):
    rng = np.random.default_rng(seed)
    bins = rng.choice(np.array([0, 255, *rng.integers(256, size=30)], np.uint8), (200, 3))

    def random_tree():
        children, ends = [[0, 0]], [0]
        for _ in range(rng.integers(12)):
            node, first = ends.pop(rng.integers(len(ends))), len(children)
            children[node] = [first, first + 1]
            children += [[first, first], [first + 1, first + 1]]
            ends += [first, first + 1]
        n, values = len(children), rng.normal(size=(rng.integers(1, 9), 2))
        tests = rng.integers(3, size=n), rng.choice(bins.ravel(), n)
        leaves = rng.integers(len(values), size=n)
        return Trees(np.zeros(1, int), *tests, np.array(children), leaves, values)

    def walk(tree, row, node=0):
        child = tree.children[node, int(row[tree.features[node]] > tree.thresholds[node])]
        return tree.values[tree.leaves[node]] if child == node else walk(tree, row, child)

    trees = [random_tree() for _ in range(9)]
    expected = [sum(walk(tree, row) for tree in trees) for row in bins]
    np.testing.assert_allclose(BitsetTrees(Trees.joined(trees)).total(bins), expected, atol=1e-12)


@pytest.mark.parametrize("offset", [0, -7, 0.5, 0.1, 1e15, 1e17])
@pytest.mark.parametrize("odd", [3, 2.5, -40, 1e300])
def test_a_bin_is_the_number_of_edges_below_a_value(offset, odd):
    rows = np.random.default_rng(0).integers([2, 10, 100], size=(400, 3)) + float(offset)
    binning = Binning.fit(rows)
    rows[7] = odd + offset
    expected = (rows[:, binning.columns, None] > binning.edges).sum(axis=2)
    np.testing.assert_array_equal(binning.apply(rows), expected)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int64, np.float16, np.float32])
def test_bins_do_not_depend_on_the_dtype(dtype):
    rows = np.random.default_rng(0).integers(-128, 128, size=(1000, 2)).astype(dtype)
    binning = Binning.fit(rows.astype(float))
    expected = (rows[:, binning.columns, None] > binning.edges).sum(axis=2)
    np.testing.assert_array_equal(binning.apply(rows), expected)
