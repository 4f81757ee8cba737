"""The one place where tasks are scheduled: in turn, on threads, or through a user's map."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from itertools import chain
from time import monotonic
from typing import TypeVar

from lagspace.runtime.arguments import whole
from lagspace.runtime.types import Workers

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: A map-like callable gets at most this many jobs, each carrying the data once.
REMOTE_JOBS = 32
SECONDS_BEFORE_BAR = 1.0


class _Thread(threading.local):
    #: Set in a pool's threads, and fired when their caller has given up.
    abandoned: threading.Event | None = None
    #: Whether an enclosing call owns the progress bar.
    quiet = False


_thread = _Thread()


def run(
    function: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    workers: Workers = 1,
    label: str | None = None,
) -> list[Outcome]:
    """`function` of each task, in order, with a progress bar if there is a `label`.

    Cut the tasks without regard to `workers`, so that it changes no result, and keep each
    to tens of milliseconds or call `checkpoint` inside it, so that Ctrl-C is prompt.
    For a process pool `function` must pickle: use `functools.partial`, not a closure.
    """
    if workers == 1 and len(tasks) == 1:  # the commonest call by far, and often a tiny one
        checkpoint()
        return [function(tasks[0])]
    if callable(workers):
        size = max(1, -(-len(tasks) // REMOTE_JOBS))
        jobs = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        outcomes = chain.from_iterable(workers(partial(run, function), jobs))
        return _collect(outcomes, len(tasks), label)
    threads = min(_thread_count(workers), len(tasks))
    if threads <= 1:
        return _collect(map(function, tasks), len(tasks), label)
    # A pool for each call: a shared one would hang in a forked child.
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_join_pool, initargs=(abandoned,))
    try:
        return _collect(pool.map(function, tasks), len(tasks), label)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """End a pool's task early if its caller was interrupted."""
    if _thread.abandoned is not None and _thread.abandoned.is_set():
        raise CancelledError


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` cut into slices of `size`, or of 1 if that is less."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _thread_count(workers: int) -> int:
    if whole("workers", workers, least=-1) == 0:
        raise ValueError("workers must be a number of threads, or -1 for all cores, not 0.")
    if workers > 0:
        return workers
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _join_pool(abandoned: threading.Event) -> None:
    _thread.abandoned, _thread.quiet = abandoned, True


def _collect(outcomes: Iterable[Outcome], total: int, label: str | None) -> list[Outcome]:
    was_quiet = _thread.quiet
    if label and not was_quiet and total > 1:
        outcomes, _thread.quiet = _with_bar(iter(outcomes), total, label), True
    try:
        collected = []
        for outcome in outcomes:
            checkpoint()
            collected.append(outcome)
        return collected
    finally:
        _thread.quiet = was_quiet


def _with_bar(outcomes: Iterator[Outcome], total: int, label: str) -> Iterator[Outcome]:
    """Quick calls never pay for importing or drawing the bar."""
    deadline = monotonic() + SECONDS_BEFORE_BAR
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        if monotonic() > deadline:
            from tqdm.auto import tqdm

            # None hides the bar off a terminal, which a notebook's stream is not.
            disable = False if "ipykernel" in sys.modules else None
            yield from tqdm(outcomes, label, total, leave=False, initial=done, disable=disable)
