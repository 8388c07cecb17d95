"""Where tasks run: here, in worker processes, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from eqopt.audit.cluster import cluster
from eqopt.audit.workers import Pool, WorkerDied, workers
from eqopt.frontend.errors import InternalError

T = TypeVar("T")


def pool_of(jobs: int, address: str | None, warm_up: Callable[[], None] | None = None) -> AbstractContextManager[Pool]:
    return workers(jobs, warm_up) if address is None else cluster(address, warm_up)


def in_order(
    tasks: Sequence[Callable[[], T]], jobs: int, receive: Callable[[T], None], address: str | None = None
) -> None:
    """Hands on the results in order. A task whose worker dies is an error, once all the others are done."""
    if not tasks or (min(jobs, len(tasks)) <= 1 and address is None):
        for task in tasks:
            receive(task())
        return
    lost = []
    with pool_of(min(jobs, len(tasks)), address) as pool:
        for number, future in enumerate([pool.submit(task) for task in tasks], 1):
            try:
                receive(future.result())
            except WorkerDied as error:
                lost.append(f"the process for task {number} of {len(tasks)} died with status {error.exitcode}")
    if lost:
        raise InternalError("; ".join(lost))
