import os
import pty
import select
import signal
import subprocess
import sys
import termios

from support.algebra import CHAIN, RULES, long_sum

EQOPT = """
import signal, sys
from eqopt.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests that run in the background inherit it ignored
status = main()
print('tqdm' in sys.modules)
sys.exit(status)
"""
DEAF = """
import signal, time
from eqopt.progress import prompt_interrupts
signal.signal(signal.SIGINT, lambda *_: None)  # as while egglog runs
with prompt_interrupts():
    signal.raise_signal(signal.SIGINT)
    time.sleep(60)
"""


def test_a_long_run_shows_progress_on_a_terminal_and_stops_at_ctrl_c(tmp_path):
    (tmp_path / "in.mlir").write_text(long_sum(40))
    (tmp_path / "algebra.rules").write_text(RULES)
    (tmp_path / "out.mlir").write_text("kept")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    flags = ["--rule-file=algebra.rules", "--max-nodes=1000000000", "--max-iterations=1000", "--backoff=0"]
    command = [sys.executable, "-c", EQOPT, "opt", "in.mlir", "-o", "out.mlir", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, stdout=subprocess.DEVNULL) as child:
        os.close(terminal)
        try:
            shown = b""
            while b"round 1, iteration" not in shown:
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 1024)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 130
        finally:
            child.kill()
            os.close(screen)
    assert (tmp_path / "out.mlir").read_text() == "kept"


def test_a_pipe_gets_no_progress_and_pays_for_none():
    done = subprocess.run([sys.executable, "-c", EQOPT, "opt"], input=CHAIN, capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()[-1]) == ("", "False")


def test_ctrl_c_ends_a_process_that_is_busy_outside_python():
    done = subprocess.run([sys.executable, "-c", DEAF], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "interrupted\n")
