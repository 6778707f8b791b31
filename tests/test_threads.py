"""Tasks on threads give what a plain loop gives."""

import threading
import time

import pytest

from priorly.runtime.threads import in_order


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_tasks_may_run_tasks_of_their_own(n_jobs):
    def row(first):
        return list(in_order(lambda second: first * second, range(20), n_jobs))

    assert list(in_order(row, range(20), n_jobs)) == [[first * second for second in range(20)] for first in range(20)]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_no_more_threads_than_asked_for(n_jobs):
    def own_thread(_):
        time.sleep(0.001)
        return threading.get_ident()

    assert len(set(in_order(own_thread, range(40), n_jobs))) <= n_jobs


def test_the_first_error_is_raised_and_no_task_is_left_running():
    running = set()

    def task(number):
        running.add(number)
        time.sleep(0.02 if number in (2, 4) else 0.001)
        running.remove(number)
        if number >= 2:
            raise ValueError(f"task {number}")

    with pytest.raises(ValueError, match="task 2"):
        list(in_order(task, range(30), 3))
    assert not running
