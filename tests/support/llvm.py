"""LLVM's own tools, as judges."""

import os
import subprocess
from pathlib import Path

LOWERING = [
    "--expand-strided-metadata", "--affine-expand-index-ops", "--lower-affine", "--convert-vector-to-scf",
    "--convert-scf-to-cf", "--arith-expand", "--convert-vector-to-llvm", "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]  # fmt: skip


class Llvm:
    def __init__(self):
        self.root = Path(os.environ.get("LLVM_DIR", "/usr/lib/llvm-22"))

    def path(self, tool):
        return str(self.root / "bin" / tool)

    def tool(self, name, text, *flags):
        done = subprocess.run([self.path(name), *flags], input=text, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"{name}: {done.stderr}"
        return done.stdout

    def opt(self, text, *flags):
        return self.tool("mlir-opt", text, "--allow-unregistered-dialect", *flags)

    def generic(self, text):
        return self.opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope")

    def run_main(self, text):
        """What the module's @main prints."""
        utilities = next((self.root / "lib").glob("libmlir_c_runner_utils.so*"))
        flags = ["-e", "main", "-entry-point-result=void", f"-shared-libs={utilities}"]
        return self.tool("mlir-runner", self.opt(text, *LOWERING), *flags)
