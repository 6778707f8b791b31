"""Timing the same job in several libraries, side by side."""

import gc
import math
import os
import platform
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

SECONDS_EACH = 1.0
SHORTEST_TIMING = 0.02
PAUSE = 0.15  # OpenBLAS and OpenMP threads spin for a while after their work, which would slow whoever is next


def best_time(job, seconds=SECONDS_EACH):
    """The least time of a call, after one to warm up, and what the job returns."""
    gc.collect()
    time.sleep(PAUSE)
    start = time.perf_counter()
    result = job()
    first = time.perf_counter() - start
    times, calls, start = [], 1, time.perf_counter()
    while _is_unsettled([first, *times], seconds) or time.perf_counter() - start < seconds:
        before = time.perf_counter()
        for _ in range(calls):
            job()
        spent = time.perf_counter() - before
        times.append(spent / calls)
        calls *= 2 if spent < SHORTEST_TIMING else 1
    return min(first, *times), result


def _is_unsettled(times, seconds):
    """Memory that a virtual machine touches for the first time can slow several calls in a row."""
    return len(times) < 2 or (len(times) < 5 and times[-1] < 2 * seconds) or times[-1] < 0.9 * min(times[:-1])


def peak_memory(job):
    """The most bytes that NumPy, Numba and Python held at once during a call, beyond what they held before."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@dataclass
class Race:
    """One job. `answer` turns a library's result into numbers that must agree with Priorly's."""

    name: str
    goal: float
    ours: Callable
    theirs: Callable
    answer: Callable = np.asarray
    peers: dict[str, Callable] = field(default_factory=dict)
    tolerance: float = 1e-6

    def check(self, ours, theirs, tolerance=None):
        np.testing.assert_allclose(
            self.answer(ours), self.answer(theirs), atol=tolerance or self.tolerance, err_msg=self.name
        )


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))


def geometric_mean(values):
    return math.exp(np.mean(np.log(values)))


def print_machine(*packages):
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = names[0].partition(": ")[2] if names else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    print(f"{processor}, {cores} cores. Python {platform.python_version()}", *map(_versioned, packages), sep=", ")
    print()


def _versioned(package):
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"
