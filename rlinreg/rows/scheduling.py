"""Run one pass over a Dask DataFrame's partitions. Dask is imported only when it is used."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any

from rlinreg.errors import DataError, RlinregError
from rlinreg.progress import QUIET_SECONDS, is_watched, notebook, progress_line

_MERGED_AT_ONCE = 8


class Task:
    """A function that Dask neither looks inside nor hashes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.token = uuid.uuid4().hex

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __dask_tokenize__(self) -> str:
        return self.token


class _Opaque:
    """Keeps Dask from taking a result, which may be a tuple, apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _InternalError(Exception):
    """Carries an unexpected error of ours past the handler for those of reading the data."""


@contextmanager
def _marking_internal_errors() -> Iterator[None]:
    try:
        yield
    except RlinregError:
        raise
    except Exception as error:
        raise _InternalError(error) from error


@_marking_internal_errors()
def _summarise(task: Task, partition: Any, *extra: _Opaque) -> _Opaque:
    return _Opaque(task(partition, *(each.content for each in extra)))


@_marking_internal_errors()
def _merge(*parts: _Opaque) -> _Opaque:
    return _Opaque(reduce(lambda one, other: one.merge(other), (part.content for part in parts)))


def reduce_partitions(
    frame: Any, summarise: Callable[..., Any], extras: Sequence[Any] | None = None
) -> Any:
    """Summarise each partition, with its extra argument if any, and merge in order in a tree."""
    from dask.delayed import delayed

    try:
        task, summarise_later, merge_later = Task(summarise), delayed(_summarise), delayed(_merge)
        partitions = frame.to_delayed()
        if extras is None:
            level = [summarise_later(task, partition) for partition in partitions]
        else:
            pairs = zip(partitions, extras, strict=True)
            level = [summarise_later(task, partition, _Opaque(extra)) for partition, extra in pairs]
        while len(level) > 1:
            starts = range(0, len(level), _MERGED_AT_ONCE)
            level = [merge_later(*level[start : start + _MERGED_AT_ONCE]) for start in starts]
        return _compute(level[0]).content
    except RlinregError as error:
        # Our own message says it all, without the scheduler's frames.
        raise error.with_traceback(None) from error.__cause__
    except _InternalError as fault:
        raise fault.args[0] from None
    except Exception as error:
        raise DataError(
            f"Dask could not compute a partition of the data. Check the files, and the steps that "
            f"made the DataFrame. {type(error).__name__}: {error}"
        ) from error


def _compute(root: Any) -> Any:
    """Compute on the user's scheduler. A long run shows its progress if anyone is there."""
    import dask.config
    from dask.callbacks import Callback

    if not is_watched():
        return root.compute()
    if dask.config.get("scheduler", None) not in ("dask.distributed", "distributed"):
        with progress_line("Dask tasks") as show:

            def after_task(key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
                counts = [len(state[each]) for each in ("finished", "ready", "waiting", "running")]
                show(counts[0], sum(counts))

            with Callback(posttask=after_task):
                return root.compute()

    import distributed

    future = distributed.get_client().compute(root)
    with suppress(TimeoutError):
        distributed.wait(future, timeout=QUIET_SECONDS)
    # Dask's bar would stay in a saved notebook, where the cluster's dashboard serves instead.
    if not (future.done() or notebook()):
        distributed.progress(future)
    return future.result()
