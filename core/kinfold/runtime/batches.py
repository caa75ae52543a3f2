"""Run many tasks through joblib, so that `scheduler.on_cluster` can send them elsewhere."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from kinfold import progress
from kinfold.runtime import threads

Task = tuple[Any, ...]

_MIN_PARALLEL_EDGES = 3000  # on smaller networks, threads only contend for the GIL


class _BatchClosed(Exception):
    """The caller stopped iterating."""


def run_batch[Result](
    function: Callable[..., Result], tasks: Sequence[Task], description: str, edge_count: int = 0
) -> Iterator[Result]:
    """Yield `function(*task)` in order, in parallel if `edge_count` is large enough."""
    return run_lazy_batch(
        function, tasks, len(tasks), description, is_parallel=edge_count >= _MIN_PARALLEL_EDGES
    )


def run_lazy_batch[Result](
    function: Callable[..., Result],
    tasks: Iterable[Task],
    task_count: int,
    description: str,
    *,
    is_parallel: bool,
) -> Iterator[Result]:
    """Like `run_batch`, for `task_count` tasks that are generated on demand."""
    from joblib import Parallel, delayed, effective_n_jobs

    job_count = max(threads.THREAD_COUNT, effective_n_jobs(None)) if is_parallel else None
    parallel = Parallel(job_count, prefer="threads", return_as="generator")
    results = parallel(delayed(function)(*task) for task in tasks)
    caller_context, progress_fraction = copy_context(), 0.0

    def report_batch_progress(*_: object) -> None:
        """Report the batch's progress: a task's own fraction would make the bar jump."""
        caller_context.run(progress.report, progress_fraction, description)

    try:
        for completed_count in range(task_count):
            progress_fraction = completed_count / task_count
            report_batch_progress()
            with progress.use_listener(report_batch_progress):
                result = next(results)
            yield result
        next(results, None)  # joblib releases its workers once the generator is exhausted
    finally:
        # An exception stops joblib silently, whereas closing its generator emits a warning.
        with suppress(_BatchClosed):
            results.throw(_BatchClosed())
