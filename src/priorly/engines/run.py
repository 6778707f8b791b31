"""Choosing who runs the blocks."""

from priorly.engines import cluster, local
from priorly.summaries.tally import Tally
from priorly.tables.partitions import is_partitioned
from priorly.tables.source import Labelled


def learn(data: Labelled, blueprint: local.Blueprint, known: Tally | None, n_jobs: int | None) -> Tally:
    """The tally of any data, with its columns matched to those of `known`."""
    if is_partitioned(data.X):
        return cluster.learn_partitions(data, blueprint, known)
    if data.is_on_cluster:
        return cluster.learn_files(data, blueprint, known)
    return local.learn(data, blueprint, known, n_jobs)
