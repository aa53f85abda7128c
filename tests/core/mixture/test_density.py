import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from rejectwidgets import Costs
from rejectwidgets.core.mixture.calibration import Labels
from rejectwidgets.core.mixture.density import Mixture, neighbourhood
from rejectwidgets.core.mixture.exemplars import LeaveOneOut
from rejectwidgets.core.mixture.model import Blend
from rejectwidgets.core.mixture.objectives import Mended, Paper
from rejectwidgets.core.mixture.scaling import rank_scaling, standard_scaling
from rejectwidgets.core.mixture.similarities import scaling_for, shape_of
from rejectwidgets.core.mixture.training import Cases, Learner, Plan
from rejectwidgets.core.splits import Splitter

D, COUNTS, M = 3, np.array([2, 1, 3]), 6
SHAPES = [(1, 1), (1, D), (M, D), (1, D, D), (M, D, D)]
LOG_PRIORS = np.log([0.5, 0.2, 0.3])
COSTS = {
    "symmetric": Costs(),
    "matrix": Costs.from_matrix([[0, 1, 4], [2, 0.5, 1], [7, 3, -1]], reject=[0.4, 0.7, 0.2]),
    "no reject": Costs(reject=None),
}


def mixture_of(shape, dof, scaling=None, similarity="mahalanobis"):
    rng = np.random.default_rng(0)
    factor = rng.uniform(0.7, 1.4, shape)
    if len(shape) == 3:
        factor = np.eye(D) + 0.2 * rng.normal(size=shape)
    log_weights = np.log([0.3, 0.7, 1, 0.2, 0.3, 0.5])
    return Mixture(
        scaling, COUNTS, rng.normal(size=(M, D)), log_weights, shape_of(factor, similarity), dof
    )


def covariances(mixture):
    factor = mixture.shape.factor
    if factor.ndim == 2:
        return np.array([np.diag(row**-2.0) for row in np.broadcast_to(factor, (M, D))])
    return np.array([np.linalg.inv(one.T @ one) for one in np.broadcast_to(factor, (M, D, D))])


def scipy_terms(mixture, rows):
    terms = [
        stats.multivariate_t(mean, covariance, df=mixture.dof).logpdf(rows)
        for mean, covariance in zip(mixture.means, covariances(mixture), strict=True)
    ]
    return np.array(terms) + mixture.log_weights[:, None]


def by_class(terms):
    return np.array([logsumexp(part, axis=0) for part in np.split(terms, [2, 3])])


@pytest.mark.parametrize("dof", [np.inf, 8.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_densities_are_scipys_even_far_away(shape, dof):
    mixture = mixture_of(shape, dof)
    rows = np.random.default_rng(1).normal(size=(20, D)) * np.logspace(0, 3, 20)[:, None]
    expected = by_class(scipy_terms(mixture, rows))
    np.testing.assert_allclose(mixture.densities(rows.T).log, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("groups", "times", "hidden"),
    [
        (None, None, [[0], [4], []]),  # the third is its class's only prototype
        ([0, 1, 2, 0, 3, 3], None, [[0, 3], [4, 5], []]),
        (None, [5, 1, 2, 3, 4, 6], [[0, 5], [0, 4, 5], [0]]),
    ],
)
def test_a_case_is_scored_without_itself_its_group_and_later_rows(groups, times, hidden):
    mixture, rows = mixture_of((1, D), 8.0), np.array([0, 4, 2])
    terms = scipy_terms(mixture, mixture.means[rows])
    for case, prototypes in enumerate(hidden):
        terms[prototypes, case] = -np.inf
    splitter = Splitter(mixture.labels, groups and np.array(groups), times and np.array(times))
    mask = LeaveOneOut(np.arange(M)[:, None], splitter, mixture.class_slices).hidden(rows)
    np.testing.assert_allclose(mixture.densities(mixture.means[rows].T, mask).log, by_class(terms))


def check_gradients(objective, mixture, leave_out=None, fixed=()):
    rng = np.random.default_rng(2)
    labels = Labels(rng.integers(3, size=40), LOG_PRIORS, rng.uniform(0.5, 1.5, 40))
    cases = Cases(rng.normal(size=(D, 40)), labels, leave_out)
    plan, rows = Plan(objective, 0.1, None, 1, 1, False, ()), np.arange(40)
    gradients = Learner(plan, mixture, 0.8, 0.3, cases, rows, rng).gradients(rows)

    def loss(name, step):
        inverse_temperature = 0.8 * np.exp(step) if name == "inverse_temperature" else 0.8
        logits = inverse_temperature * mixture.moved({name: step}).densities(*cases.pick(rows)).log
        theta = 0.3 + step if name == "theta" else 0.3
        return objective(logits + LOG_PRIORS[:, None], labels.truth, theta, labels.weights).value

    assert set(gradients) == {"means", "shape", "weights", "inverse_temperature", "theta"}
    for name in gradients.keys() - fixed:
        gradient = gradients[name]
        steps = 1e-6 * np.eye(gradient.size).reshape(-1, *gradient.shape)
        differences = [(loss(name, step) - loss(name, -step)) / 2e-6 for step in steps]
        noise = 1e-8 * abs(loss("theta", 0))
        np.testing.assert_allclose(gradient.ravel(), differences, 1e-5, noise, err_msg=name)


@pytest.mark.parametrize("kind", [Mended, Paper])
@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("dof", [np.inf, 8.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_gradient_matches_finite_differences(shape, dof, costs, kind):
    check_gradients(kind(COSTS[costs].table(range(3)), 7.0, 0.08), mixture_of(shape, dof))


@pytest.mark.parametrize("kind", [Mended, Paper])
@pytest.mark.parametrize("dof", [np.inf, 8.0])
@pytest.mark.parametrize(
    ("similarity", "shape"),
    [("cosine", (1, 1)), (cdist, (1, 1)), *(("manhattan", shape) for shape in SHAPES[:3])],
)
def test_the_gradients_of_other_similarities_match_finite_differences(similarity, shape, dof, kind):
    objective = kind(COSTS["matrix"].table(range(3)), 7.0, 0.08)
    mixture = mixture_of(shape, dof, similarity=similarity)
    check_gradients(objective, mixture, fixed={"means"} if callable(similarity) else ())


def test_other_distances_are_scipys():
    rows, means = 100 * np.random.default_rng(0).normal(size=(2, 20, D))
    one = np.ones((1, 1))
    cosine, _ = shape_of(one, "cosine").distances(means, scaling_for("cosine", rows).apply(rows))
    np.testing.assert_allclose(cosine, 2 * D * cdist(means, rows, "cosine"), atol=1e-9)
    manhattan, _ = shape_of(one, "manhattan").distances(means, rows.T)
    np.testing.assert_allclose(manhattan / 2, cdist(means, rows, "cityblock"), atol=0.1 * D)


def test_gradients_with_own_prototypes_left_out():
    mixture = mixture_of((1, D, D), 8.0)
    leave_out = LeaveOneOut(np.arange(M)[:, None], Splitter(np.zeros(40)), mixture.class_slices)
    check_gradients(Mended(Costs().table(range(3)), 20.0, 0.05), mixture, leave_out)


def test_gradients_summed_over_chunks(monkeypatch):
    monkeypatch.setattr("rejectwidgets.core.mixture.model.CHUNK_NUMBERS", 1)
    monkeypatch.setattr("rejectwidgets.core.mixture.model.MIN_CHUNK", 17)
    check_gradients(Mended(Costs().table(range(3)), 20.0, 0.05), mixture_of((M, D), np.inf))


def test_the_papers_loss_is_its_formula():
    rng = np.random.default_rng(4)
    joint, truth = rng.uniform(0, 0.2, (3, 30)), rng.integers(3, size=30)
    posterior = joint / joint.sum(axis=0)
    m = (posterior * softmax(20 * posterior, axis=0)).sum(axis=0)
    accepted = 1 / (1 + np.exp(-(m - 1 + 0.45) / 0.05))
    error = joint.sum(axis=0) - joint[truth, np.arange(30)]
    expected = (accepted * error + (1 - accepted) * joint.sum(axis=0) * 0.2).mean()
    found = Paper(Costs().table(range(3)), 20.0, 0.05)(np.log(joint), truth, 0.45)
    assert found.value == pytest.approx(expected)


def test_a_sharp_mended_loss_is_log_loss_plus_twice_the_real_cost():
    proba, truth = np.array([[0.9, 0.95, 0.6], [0.1, 0.05, 0.4]]), np.array([0, 1, 0])
    found = Mended(Costs().table(range(2)), 1e4, 1e-4)(np.log(proba), truth, 0.2)
    assert found.value == pytest.approx(-np.log([0.9, 0.05, 0.6]).mean() + 2 * (0 + 1 + 0.2) / 3)


def test_neural_gas_shares_fall_with_rank():
    shares = neighbourhood(np.array([[9.0], [1.0], [4.0], [16.0]]), 0.5)
    np.testing.assert_allclose(shares[:, 0], softmax([-2, 0, -1, -3]))


def test_neural_gas_moves_a_prototype_that_no_case_is_near():
    mixture = mixture_of((1, 1), np.inf)
    mixture.means[1] = 50.0
    at, grad_log = mixture.densities(np.zeros((D, 1))), np.array([[-1.0], [0.5], [0.5]])
    assert abs(mixture.backpropagate(at, grad_log)["means"][1]).max() < 1e-12
    assert (mixture.backpropagate(at, grad_log, 1.0)["means"][1] > 1).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_ellipses_are_the_covariances_in_the_callers_units(shape):
    rng = np.random.default_rng(5)
    rows, basis = rng.normal(size=(50, D)) * [1, 10, 100], rng.normal(size=(D, 2))
    mixture = mixture_of(shape, np.inf, standard_scaling(rows))
    expected = basis.T @ (covariances(mixture) * np.outer(rows.std(0), rows.std(0))) @ basis
    np.testing.assert_allclose(Blend((mixture,), np.ones(1), LOG_PRIORS).ellipses(basis), expected)


def test_a_blend_is_a_weighted_product_of_densities():
    rows = np.random.default_rng(6).normal(size=(20_000, D))  # more than one chunk
    scaling = standard_scaling(rows)
    mixtures = mixture_of((M, D, D), 8.0, scaling), mixture_of((M, D), np.inf, scaling)
    first, second = (by_class(scipy_terms(one, scaling.apply(rows).T)) for one in mixtures)
    expected = softmax(LOG_PRIORS[:, None] + 0.6 * first + 0.3 * second, axis=0).T
    found = Blend(mixtures, np.array([0.6, 0.3]), LOG_PRIORS).proba(rows)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_ranks_even_out_skew_and_can_be_undone():
    rng = np.random.default_rng(7)
    rows = np.column_stack([rng.lognormal(0, 2, 2000), rng.random(2000) < 0.1, np.full(2000, 3.0)])
    scaling = rank_scaling(rows)
    assert stats.skew(rows[:, 0]) > 5 and abs(stats.skew(scaling.apply(rows)[0])) < 0.2
    beyond = np.vstack([rows, [[-5.0, 0.5, 3.0], [1e5, 7.0, 3.0]]])
    np.testing.assert_allclose(scaling.invert(scaling.apply(beyond).T), beyond, atol=1e-6)
