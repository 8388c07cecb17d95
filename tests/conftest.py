import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.llvm import Llvm

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm():
    tools = Llvm()
    if not all(Path(tools.path(tool)).exists() for tool in ("mlir-opt", "mlir-runner")):
        pytest.skip(f"needs mlir-opt and mlir-runner 22 in {tools.root}/bin; set LLVM_DIR")
    return tools


def pytest_sessionfinish(session):
    """CI installs every tool, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("EQOPT_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def examples():
    return sorted((Path(__file__).parents[1] / "examples").glob("*.mlir"))
