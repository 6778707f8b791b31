"""Running tasks on threads, in order, without oversubscribing BLAS."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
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


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    """Threads that are kept, since starting one takes as long as a small table does. A forked child starts its own."""
    return ThreadPoolExecutor(count, "priorly")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def in_order(task: Callable[[T], R], items: Sequence[T], n_jobs: int | None) -> Iterator[R]:
    """`map` on threads, of which the caller is one. Only a few results wait at a time."""
    if len(items) < 2:
        yield from map(task, items)
        return
    threads, waiting = thread_count(n_jobs), list[tuple[Future[R], T]]()
    with serial_blas():
        try:
            for item in items:
                waiting.append((_helpers(threads - 1).submit(task, item) if threads > 1 else Future(), item))
                if len(waiting) > 2 * threads:
                    yield _first_result(task, waiting)
            while waiting:
                yield _first_result(task, waiting)
        finally:
            wait([future for future, _ in waiting if not future.cancel()])


def _first_result(task: Callable[[T], R], waiting: list[tuple[Future[R], T]]) -> R:
    """Until that is ready, take on tasks that no helper has started. So a task may itself call `in_order`."""
    for at, (future, item) in enumerate(waiting):
        if waiting[0][0].done():
            break
        if future.cancel():
            waiting[at] = (own := Future[R]()), item
            try:
                own.set_result(task(item))
            except Exception as error:  # raised in its turn, so that which error shows does not depend on timing
                own.set_exception(error)
    return waiting.pop(0)[0].result()


def spans(count: int, size: int) -> list[slice]:
    """Cut range(count) into equal spans of at most `size`."""
    pieces = -(-count // max(size, 1))
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
