"""The process pool. Tasks are made of library functions, since a worker cannot import this file."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from eqopt.audit.pools import in_order
from eqopt.audit.workers import WorkerDied, workers
from eqopt.frontend.errors import InternalError

HANG = partial(time.sleep, 600)
DIE = partial(exec, "import os, time; time.sleep(0.2); os._exit(7)")

BUSY_PARENT = """
import signal
from functools import partial
from eqopt.audit.pools import in_order
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    in_order([partial(exec, "import os, time; os.write(1, b'busy\\\\n'); time.sleep(600)")] * 2, 2, print)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_results_come_in_order_and_a_death_is_told_after_them():
    results = []
    slow = partial(eval, "__import__('time').sleep(0.5) or 1")
    with pytest.raises(InternalError, match="task 2 of 4 died with status 7"):
        in_order([slow, DIE, partial(abs, -3), partial(abs, -4)], 2, results.append)
    assert results == [1, 3, 4]


def test_a_task_that_hangs_dies_or_raises_costs_only_itself():
    others = set(multiprocessing.active_children())
    with workers(1) as pool:
        hung, died, raised = pool.submit(HANG, timeout=0.2), pool.submit(DIE), pool.submit(partial(int, "x"))
        assert pool.submit(os.getpid).result() != os.getpid()
        assert [type(each.exception()) for each in (hung, died, raised)] == [TimeoutError, WorkerDied, ValueError]
        pool.submit(HANG)
    assert set(multiprocessing.active_children()) == others


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(number):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stdout=pipe, stderr=pipe, text=True) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == ["busy\n"] * 2
        parent.send_signal(number)
        output, errors = parent.communicate(timeout=60)  # the pipes stay open while any worker lives
    assert "Traceback" not in errors
    assert output == ("interrupted\n" if number == signal.SIGINT else "")
