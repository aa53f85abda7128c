"""Run tasks on the workers of a Dask scheduler."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import TypeVar

from rejectwidgets.cli.messages import tell

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_on_cluster(
    task: Callable[[_Item], _Result], items: Sequence[_Item], address: str
) -> Generator[_Result, None, None]:
    """Yield the results as they come. The scheduler runs a lost worker's tasks again."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        remedy = 'In your clone of rejectwidgets, run: pip install -e ".[dask]"'
        raise ImportError(f"--scheduler needs Dask. {remedy}") from None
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
