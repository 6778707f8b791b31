"""Running tasks on threads, in order, without oversubscribing BLAS."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core the process may use; -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of threads, or -1 or None for every core, not {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


@cache
def _blas(with_scipy: bool) -> Any:
    """The BLAS libraries in this process. SciPy brings its own, so look again once it is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """BLAS's thread count is global, so the first caller in lowers it and the last one out restores it."""

    lock = threading.Lock()
    callers = 0
    limit: Any = None


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep each matrix product on the thread that asked for it."""
    with _SerialBlas.lock:
        if not _SerialBlas.callers:
            _SerialBlas.limit = _blas("scipy.linalg" in sys.modules).limit(limits=1)
        _SerialBlas.callers += 1
    try:
        yield
    finally:
        with _SerialBlas.lock:
            _SerialBlas.callers -= 1
            if not _SerialBlas.callers:
                _SerialBlas.limit.restore_original_limits()


def in_order(task: Callable[[T], R], items: Sequence[T], n_jobs: int | None) -> Iterator[R]:
    """`map` on threads. Only a few results wait at a time, and no thread outlives the call, so forking is safe."""
    if len(items) < 2:
        yield from map(task, items)
        return
    threads = thread_count(n_jobs)
    with serial_blas(), ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def spans(count: int, size: int) -> list[slice]:
    """Cut range(count) into equal spans of at most `size`."""
    pieces = -(-count // max(size, 1))
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
