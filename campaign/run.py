"""Runs `eqopt audit --pass` for each hunt of plan.toml. The same command resumes, and goes on for as long again."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

MLIR_OPT = str(Path(os.environ.get("LLVM_DIR", "/usr/lib/llvm-22"), "bin", "mlir-opt"))
EQOPT = str(Path(sys.executable).with_name("eqopt"))
PLAN = tomllib.loads(Path(__file__).with_name("plan.toml").read_text())
ANY = "!transform.any_op"


def script_text(match: str, script: str) -> str:
    """An op on which the script does not apply stays as it is."""
    return f"""module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: ANY) {{
    %ops = transform.structured.match ops{{["{match}"]}} in %root : (ANY) -> ANY
    transform.foreach %ops : ANY {{
    ^bb0(%each: ANY):
      transform.sequence %each : ANY failures(suppress) {{
      ^bb0(%op: ANY):
        {script}
      }}
    }}
    transform.yield
  }}
}}
""".replace("ANY", ANY)


def mlir_opt(passes: str) -> str:
    pipeline = f"--pass-pipeline=builtin.module({passes})"
    return shlex.join([MLIR_OPT, pipeline, "--allow-unregistered-dialect", "--mlir-print-op-generic"])


def commands(name: str, hunt: dict[str, str], folder: Path) -> list[str]:
    passes = hunt.get("passes", "")
    if "script" in hunt:
        (path := folder / f"{name}.script.mlir").write_text(script_text(hunt["match"], hunt["script"]))
        passes = f"transform-preload-library{{transform-library-paths={path}}},transform-interpreter"
    return ["--pass", mlir_opt(passes), "--prepare", mlir_opt(hunt.get("before", ""))]


def audit(label: str, command: list[str], programs: list[str], arguments: argparse.Namespace) -> dict[str, Any]:
    out = arguments.output / label
    words = [*command, "--assume-noalias", "--json", "--tests", "40", "--seed", str(arguments.seed)]
    words += ["--time", str(arguments.time), "--shrink-time", str(arguments.time / 3), "--stop-after", "6"]
    words += ["-o", str(out), "--journal", f"{out}.jsonl"]
    words += ["--cluster", arguments.cluster] if arguments.cluster else ["--jobs", "1"]
    done = subprocess.run([EQOPT, "audit", *programs, *words], capture_output=True, text=True)
    if not done.stdout:
        print(f"{label}: {done.stderr.strip()}", flush=True)
        return {}
    Path(f"{out}.json").write_text(done.stdout)
    report: dict[str, Any] = json.loads(done.stdout)
    wrong = sum(fault["kind"] == "miscompile" for fault in report["faults"])
    counts = ", ".join(f"{report[key]} {key}" for key in ("programs", "unchanged", "undecided"))
    print(f"{label}: {counts}; {wrong} kinds of miscompile, {len(report['faults']) - wrong} other faults", flush=True)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hunts", nargs="*", default=list(PLAN["hunts"]), help="all by default")
    parser.add_argument("-o", "--output", type=Path, default=Path("campaign-results"))
    parser.add_argument("--time", type=float, default=300, help="seconds for each hunt, and again on its seeds")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seeds", type=Path, nargs="*", default=[], help="folders of programs to mutate")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="hunts at a time")
    parser.add_argument("--cluster", metavar="ADDRESS")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    files = sorted(str(path) for folder in arguments.seeds for path in folder.rglob("*.mlir"))
    tasks = []
    for name in arguments.hunts:
        hunt = PLAN["hunts"][name]
        command = commands(name, hunt, arguments.output)
        tasks.append((name, command, ["--families", PLAN["families"].get(hunt["families"], hunt["families"])]))
        if seeds := [path for path in files if any(word in path for word in hunt.get("seeds", "").split())]:
            tasks.append((f"{name}.seeds", command, [*seeds, "--mutants"]))
    with ThreadPoolExecutor(arguments.jobs) as threads:
        reports = list(threads.map(lambda task: audit(*task, arguments), tasks))
    print(
        ", ".join(
            f"{sum(each.get(key, 0) for each in reports):.0f} {key}" for key in ("programs", "unchanged", "seconds")
        )
    )


if __name__ == "__main__":
    main()
