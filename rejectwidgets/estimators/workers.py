"""Where training runs: on one BLAS thread in each of joblib's workers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from rejectwidgets.core.mixture.ensembles import EnsembleSpec
from rejectwidgets.core.mixture.problem import Candidate, Problem
from rejectwidgets.core.mixture.run import Workers
from rejectwidgets.core.mixture.selection import Trial, trial_steps

_controller = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread: the matrices are small, and sums then have one order.

    The limit is the whole process's, so the last Python thread to leave lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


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
