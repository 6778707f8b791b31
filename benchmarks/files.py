"""Files as whole processes: time, peak memory, and Dask on this machine.

Usage: files.py [small] [large] [memory] [dask]. The tables are made up, and need 2 GB of temporary disk.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import made_up
import numpy as np
import polars as pl
import psutil
from racing import best_time, duration, print_header, print_machine, print_row

PRIORLY = sys.executable, "-m", "priorly"
PEER = sys.executable, Path(__file__).with_name("peer_script.py")
REPEATS = 5
# A child's peak includes its parent's, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
PARTITIONS, PARTITION_ROWS = 16, 500_000


def table(rows, numbers=9, words=11):
    random = np.random.default_rng(0)
    y = made_up.labels(random, rows, 3)
    return pl.from_pandas(made_up.mixed(random, y, numbers, words)).with_columns(y=y)


def launch(command, folder, **settings):
    """The seconds that a process takes, and what it prints. Its bytecode is cached, as in an installed package."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    settings = inherited | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), **settings}
    start = time.perf_counter()
    done = subprocess.run(command, env=settings, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, done.stdout


def least_times(folder, *commands):
    """The commands take turns, after one round to fill the caches."""
    return np.min([[launch(command, folder)[0] for command in commands] for _ in range(1 + REPEATS)][1:], axis=0)


def fit(data, folder, model="naive"):
    return *PRIORLY, "fit", data, "--target", "y", "--model", model, "-o", folder / f"{model}.priorly"


def small(folder):
    print_header("`priorly fit --model naive`", "Priorly", "pandas and scikit-learn", "Ratio", "Goal")
    for rows, goal in (300, "1.5x"), (20_000, ""):
        table(rows).write_csv(data := folder / "small.csv")
        ours, theirs = least_times(folder, fit(data, folder), (*PEER, data))
        caches = (tempfile.mkdtemp(dir=folder) for _ in range(REPEATS))
        first = min(launch(fit(data, folder), folder, NUMBA_CACHE_DIR=cache)[0] for cache in caches)
        for name, own in (f"{rows:,} rows", ours), (f"{rows:,} rows, nothing compiled yet", first):
            print_row(name, duration(own), duration(theirs), f"{theirs / own:.1f}x", goal)


def large(folder):
    rows = table(3_000_000)
    rows.write_csv(data := folder / "large.csv")
    rows.head(20_000).write_csv(few := folder / "few.csv")  # enough to load the compiled loops
    del rows
    timed = "import sys, time, polars; start = time.perf_counter(); polars.read_csv(sys.argv[1])\n"
    parser = sys.executable, "-c", timed + "print(time.perf_counter() - start)", data
    ours, theirs, start_up = least_times(folder, fit(data, folder), (*PEER, data), fit(few, folder))
    reading = min(float(launch(parser, folder)[1]) for _ in range(REPEATS))
    print_header(f"3M rows, 9 number and 11 word columns ({data.stat().st_size / 1e6:.0f} MB)", "Time", "Ratio", "Goal")
    print_row("`priorly fit --model naive`", duration(ours), "", "")
    print_row("pandas and scikit-learn", duration(theirs), f"{theirs / ours:.1f}x slower", "2x")
    floor = f"`polars.read_csv` ({duration(reading)}) and Priorly on 20,000 rows"
    print_row(floor, duration(reading + start_up), f"{ours / (reading + start_up):.2f}x faster", "at most 1.5x")
    data.unlink()


def memory(folder):
    rows = table(2_000_000, 3, 3).lazy()
    for copies in 1, 10:
        pl.concat([rows] * copies).sink_csv(folder / f"{copies}.csv")
        pl.concat([rows] * copies).sink_parquet(folder / f"{copies}.parquet")
    model = folder / "naive.priorly"
    jobs = {
        "`fit --model naive`": ("csv", lambda data: fit(data, folder)),
        "`fit --model naive`, Parquet": ("parquet", lambda data: fit(data, folder)),
        "`fit`": ("csv", lambda data: fit(data, folder, "auto")),
        "`predict`": ("csv", lambda data: (*PRIORLY, "predict", model, data, "-o", os.devnull)),
        "`predict -o` Parquet": ("csv", lambda data: (*PRIORLY, "predict", model, data, "-o", folder / "out.parquet")),
        "`evaluate MODEL DATA`": ("csv", lambda data: (*PRIORLY, "evaluate", model, data)),
    }
    print_header("Peak memory, 6 columns", "2M rows", "20M rows", "Ratio (goal: 1.5x)")
    for name, (kind, command) in jobs.items():
        launch(command(folder / f"1.{kind}"), folder)  # the compiler has a peak of its own
        measured = ((sys.executable, "-c", PEAK, *command(folder / f"{copies}.{kind}")) for copies in (1, 10))
        few, many = (int(launch(own, folder)[1]) for own in measured)
        print_row(name, f"{few / 1e6:.0f} MB", f"{many / 1e6:.0f} MB", f"{many / few:.2f}x")


def dask(folder):
    import dask.dataframe as dd
    from dask import config
    from distributed import Client, LocalCluster, wait

    import priorly as pr
    from priorly.runtime.threads import thread_count

    rows = table(PARTITION_ROWS)
    for part in range(PARTITIONS):
        rows.write_parquet(folder / f"part{part}.parquet")
    paths, total, cores = sorted(folder.glob("part*.parquet")), PARTITIONS * PARTITION_ROWS, thread_count(None)
    print(f"{PARTITIONS} partitions of {PARTITION_ROWS:,} rows, 9 number and 11 word columns, on {cores} workers.\n")
    print_header("Fit", "Rows a second", "For each worker", "A partition's summary", "All traffic, a partition")
    with (
        config.set({"distributed.scheduler.work-stealing": False}),  # which would move partitions to idle workers
        LocalCluster(n_workers=cores, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):

        def report(name, job, summary):
            seconds, before = best_time(job)[0], bytes_on_loopback()
            job()
            sent = (bytes_on_loopback() - before) / PARTITIONS
            speeds = (f"{total / seconds / share / 1e6:.2f}M" for share in (1, cores))
            print_row(name, *speeds, f"{len(pickle.dumps(summary)) / 1e3:,.0f} kB", f"{sent / 1e3:,.0f} kB")

        def summary_of(model):
            return model.fit(paths[0], "y")._model.tally

        command = *fit(folder / "part*.parquet", folder), "--scheduler", cluster.scheduler_address
        report("`fit --model naive --scheduler`, Parquet", lambda: launch(command, folder), summary_of(pr.NaiveBayes()))
        frame = dd.from_map(_partition, paths).persist()
        wait(frame)
        for model in pr.NaiveBayes(), pr.LinearDiscriminantAnalysis(), pr.AutoBayes():
            name = f"`{type(model).__name__}`, a frame in the workers' memory"
            report(name, lambda model=model: model.fit(frame, "y"), summary_of(model))


def _partition(path):
    return pl.read_parquet(path).to_pandas()


def bytes_on_loopback():
    """All traffic within this machine: summaries, tasks, Dask's own messages, and that of any other program."""
    return sum(own.bytes_sent for name, own in psutil.net_io_counters(pernic=True).items() if name in ("lo", "lo0"))


PARTS = {part.__name__: part for part in (small, large, memory, dask)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no part {min(unknown)!r}.\n{__doc__}")
    warnings.simplefilter("ignore")
    print_machine("polars", "pandas", "scikit-learn", "dask")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
        print()
