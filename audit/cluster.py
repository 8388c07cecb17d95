"""The pool on a Dask cluster. Each worker keeps a process pool of its own, so that a task may hang or die there too."""

from __future__ import annotations

import multiprocessing
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

from eqopt.audit.workers import Pool, WorkerDied, workers
from eqopt.frontend.errors import InputError

T = TypeVar("T")
CONNECT_SECONDS = 20

_POOLS: dict[str, tuple[Pool, ExitStack]] = {}  # on a worker, by run
_OPENING = threading.Lock()


class _Run(NamedTuple):
    name: str
    release: str
    folder: str
    warm_up: Callable[[], None] | None


class _Cluster:
    def __init__(self, client: Any, address: str, run: _Run) -> None:
        self._client, self._address, self._run = client, address, run
        self._held: set[Any] = set()  # Dask drops a task whose future is dropped
        self.size = sum(client.nthreads().values())

    def submit(self, task: Callable[[], T], timeout: float | None = None) -> Future[T]:
        future = Future[T]()
        try:
            remote = self._client.submit(_on_worker, self._run, task, timeout, pure=False)
        except Exception as error:
            raise self._lost(error) from None
        self._held.add(remote)
        remote.add_done_callback(partial(self._deliver, future))
        return future

    def _deliver(self, future: Future[Any], remote: Any) -> None:
        from distributed import KilledWorker

        try:
            result, error = remote.result()
        except KilledWorker:  # Dask has tried it on other workers
            result, error = None, _died("the task was lost with several workers")
        except BaseException as other:
            result, error = None, self._lost(other)
        self._held.discard(remote)
        if error is None:
            future.set_result(result)
        else:
            future.set_exception(error)

    def _lost(self, error: BaseException) -> InputError:
        return InputError(f"the cluster at {self._address} failed: {type(error).__name__}: {error}")


@contextmanager
def cluster(address: str, warm_up: Callable[[], None] | None = None) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--cluster needs Dask; in a clone of eqopt, run pip install ".[cluster]"') from None
    run = _Run(uuid.uuid4().hex, version("eqopt"), os.getcwd(), warm_up)
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
            client.wait_for_workers(1, CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot use the Dask scheduler at {address}: {error}") from None
        try:
            yield _Cluster(client, address, run)
        finally:
            with suppress(Exception):  # the cluster may be gone
                client.run(_close, run.name, on_error="ignore")


def _on_worker(run: _Run, task: Callable[[], T], timeout: float | None) -> tuple[T | None, BaseException | None]:
    """The task's own error is a result, so that it is not taken for one of the cluster."""
    from distributed import get_worker

    if version("eqopt") != run.release:
        return None, InputError(f"a worker has eqopt {version('eqopt')}, and this is {run.release}")
    with _OPENING:
        if run.name not in _POOLS:
            multiprocessing.current_process().daemon = False  # or it may start no process
            stack, prepare = ExitStack(), partial(_prepare, run.folder, run.warm_up)
            _POOLS[run.name] = stack.enter_context(workers(get_worker().state.nthreads, prepare)), stack
        future = _POOLS[run.name][0].submit(task, timeout)
    while not future.done() and run.name in _POOLS:
        with suppress(TimeoutError):
            future.exception(1)
    error = future.exception() if future.done() else _died("the run has ended")
    return None if error else future.result(), error


def _died(why: str) -> Exception:
    return WorkerDied(why, -1)  # type: ignore[no-untyped-call]


def _prepare(folder: str, warm_up: Callable[[], None] | None) -> None:
    with suppress(OSError):  # relative paths then hold where the file system is shared
        os.chdir(folder)
    if warm_up:
        warm_up()


def _close(name: str) -> None:
    with _OPENING:
        _, stack = _POOLS.pop(name, (None, ExitStack()))
    stack.close()
