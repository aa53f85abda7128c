"""Run tasks on the workers of a Dask scheduler."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from rejectwidgets.cli.messages import tell


def map_on_cluster(
    task: Callable[[Any], Any], items: Sequence[Any], address: str
) -> Generator[Any, None, None]:
    """Yield the results as they come. The scheduler runs a lost worker's tasks again."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'rejectwidgets[dask]'.") from None
    with Client(address, set_as_default=False) as client:
        if not client.nthreads():
            tell(f"The scheduler at {address} has no workers yet; waiting for one.")
        try:
            futures = client.map(task, items, pure=False)
            for _, result in as_completed(futures, loop=client.loop, with_results=True):
                if isinstance(result, CancelledError):
                    raise result
                yield result
        except (CancelledError, KilledWorker) as error:
            raise OSError(f"The cluster did not finish, and nothing was written: {error}") from None
