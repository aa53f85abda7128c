"""Where training runs: on one BLAS thread in each of joblib's workers."""

from collections.abc import Sequence
from functools import partial

from joblib import Parallel, delayed, effective_n_jobs

from rejectwidgets.core.mixture.ensembles import EnsembleSpec
from rejectwidgets.core.mixture.problem import Candidate, Problem
from rejectwidgets.core.mixture.run import Workers
from rejectwidgets.core.mixture.selection import Trial, trial_steps
from rejectwidgets.estimators.threads import one_thread


def workers(n_jobs: int | None) -> Workers | None:
    """Return joblib's workers, or None where there is only one."""
    count = effective_n_jobs(n_jobs)
    return Workers(count, partial(_try_all, n_jobs)) if count > 1 else None


def _try_all(
    n_jobs: int | None, problem: Problem, candidates: Sequence[Candidate | EnsembleSpec]
) -> list[Trial]:
    return Parallel(n_jobs)(delayed(_try_one)(problem, candidate) for candidate in candidates)


def _try_one(problem: Problem, candidate: Candidate | EnsembleSpec) -> Trial:
    with one_thread():
        return next(one for one in trial_steps(problem, candidate) if isinstance(one, Trial))
