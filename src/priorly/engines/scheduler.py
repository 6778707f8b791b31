"""The connection to a Dask scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager

from priorly.runtime.notes import note

SECONDS_TO_CONNECT = 10


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Run Dask's work on the cluster whose scheduler has this address."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs Dask. Install Priorly with its extra: pip install ".[dask]".') from None
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT)
    except OSError:
        raise ValueError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        if not client.nthreads():
            note(f"The cluster has no worker yet, so this waits for one. Start one with `dask worker {address}`.")
        yield
