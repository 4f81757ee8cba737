"""The one place where tasks are scheduled: in turn, on threads, or through a user's map."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from inspect import signature
from numbers import Real
from time import monotonic
from typing import Any, TypeVar

from lagspace.runtime._buffers import REUSING, set_handler
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.types import Workers

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: A map-like callable gets at most this many jobs, each carrying the data once.
REMOTE_JOBS = 32
SECONDS_BEFORE_BAR = 1.0
NOT_A_MAP = (
    "workers must be a number, or work like map(function, jobs) and give each job's outcome: "
    "pass pool.map, or for Dask client.get_executor(pure=False).map."
)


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
        return _through_map(function, tasks, workers, label)
    threads = min(_thread_count(workers), len(tasks))
    if threads <= 1:
        return reusing_buffers(_collect, map(function, tasks), len(tasks), label)
    # A pool for each call: a shared one would hang in a forked child.
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_join_pool, initargs=(abandoned,))
    try:
        return _collect(pool.map(function, tasks), len(tasks), label)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def reusing_buffers(call: Callable[..., Outcome], /, *arguments: Any, **options: Any) -> Outcome:
    """Make a call whose large arrays, once freed, serve the next ones."""
    before = set_handler(REUSING)
    try:
        return call(*arguments, **options)
    finally:
        set_handler(before)


def checkpoint() -> None:
    """End a pool's task early if its caller was interrupted."""
    if _thread.abandoned is not None and _thread.abandoned.is_set():
        raise CancelledError


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` cut into slices of `size`, or of 1 if that is less."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def check_workers(name: str, workers: Any) -> Any:
    """A number of threads, or something that can be called as `map` is."""
    if isinstance(workers, Real):
        if check_integer(name, workers, least=-1) == 0:  # type: ignore[arg-type]
            raise ValueError("workers must be a number of threads, or -1 for all cores, not 0.")
        return workers
    try:
        with suppress(ValueError):  # some built-ins have no signature
            signature(workers).bind(run, [])
    except TypeError:
        raise TypeError(NOT_A_MAP) from None
    return workers


def without_pool(workers: Workers) -> int:
    """What a fitted object may keep: a pool doesn't pickle, and may close."""
    return 1 if callable(workers) else workers


def _through_map(
    function: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    workers: Callable[..., Iterable[Any]],
    label: str | None,
) -> list[Outcome]:
    """Each job carries its number, since a map may finish them in any order."""
    jobs = list(enumerate(tasks[span] for span in spans(len(tasks), -(-len(tasks) // REMOTE_JOBS))))
    given = workers(partial(_run_job, function), jobs)
    outcomes = _collect(given, len(jobs), label) if isinstance(given, Iterable) else []
    done: dict[int, list[Outcome]] = dict(each for each in outcomes if isinstance(each, tuple))
    if len(done) != len(jobs):
        raise TypeError(NOT_A_MAP)
    return [outcome for number, _ in jobs for outcome in done[number]]


def _run_job(
    function: Callable[[Task], Outcome], job: tuple[int, Sequence[Task]]
) -> tuple[int, list[Outcome]]:
    return job[0], run(function, job[1])


def _thread_count(workers: int) -> int:
    if workers > 0:
        return workers
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _join_pool(abandoned: threading.Event) -> None:
    _thread.abandoned, _thread.quiet = abandoned, True
    set_handler(REUSING)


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
