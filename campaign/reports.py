"""Runs each finding natively, before and after its pass, and writes its report and the table of docs/findings.md."""

import os
import re
import shlex
import subprocess
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
LLVM = Path(os.environ.get("LLVM_DIR", "/usr/lib/llvm-22"))
FINDINGS: dict[str, dict[str, Any]] = tomllib.loads((HERE / "findings.toml").read_text())
TRACKER = "https://github.com/llvm/llvm-project/issues"
BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops"
LOWER = (
    "--expand-strided-metadata --convert-vector-to-scf --lower-affine --convert-scf-to-cf --convert-vector-to-llvm"
    " --convert-to-llvm --reconcile-unrealized-casts"
)
HEAD = "| pass | cause | missing condition | public report | in eqopt |\n|---|---|---|---|---|\n"


class Outcome(NamedTuple):
    text: str
    output: str
    lowerings: tuple[str, str]  # of the input and of the output
    expected: str
    actual: str


def tool(name: str, flags: str, text: str = "") -> str:
    command = [str(LLVM / "bin" / name), *shlex.split(flags)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True, timeout=60).stdout


def library() -> Path:
    return next((LLVM / "lib").glob("libmlir_c_runner_utils.so*"))


def printed(text: str, lowering: str) -> str:
    flags = f"-entry-point-result=void -shared-libs={shlex.quote(str(library()))}"
    return " ".join(tool("mlir-runner", flags, tool("mlir-opt", lowering, text)).split())


def outcome_of(name: str) -> Outcome:
    finding, text = FINDINGS[name], (HERE / "findings" / f"{name}.mlir").read_text()
    output, lowering = tool("mlir-opt", finding["flags"], text), f"{BUFFERIZE} {LOWER}" if "tensor<" in text else LOWER
    reference = f"{finding.get('reference', '')} {lowering}".strip()
    return Outcome(text, output, (reference, lowering), printed(text, reference), printed(output, lowering))


def pass_of(finding: dict[str, Any]) -> str:
    return str(finding.get("pass") or re.findall(r"(?:^--|\()(?!pass-|builtin|func\.)([\w-]+)", finding["flags"])[0])


def report(name: str, outcome: Outcome) -> str:
    finding, version = FINDINGS[name], tool("mlir-opt", "--version").splitlines()[0].strip()
    known = f"{TRACKER}/{finding['report']}" if "report" in finding else "none found"
    return f"""# `{pass_of(finding)}`: {finding["cause"]}

- Version: {version}
- Missing condition: {finding["condition"]}
- Public report: {known}
- Expected output: `{outcome.expected}`
- Actual output: `{outcome.actual}`

## Input

```mlir
{outcome.text.strip()}
```

## Commands

```sh
run() {{ mlir-runner -entry-point-result=void -shared-libs="$LLVM_DIR/lib/{library().name}"; }}
mlir-opt {name}.mlir {finding["flags"]} -o out.mlir
mlir-opt {name}.mlir {outcome.lowerings[0]} | run  # expected
mlir-opt out.mlir {outcome.lowerings[1]} | run  # actual
```

## Output of the pass

```mlir
{outcome.output.strip()}
```
"""


def table() -> str:
    rows = []
    for name, finding in FINDINGS.items():
        known = f"[{finding['report']}]({TRACKER}/{finding['report']})" if "report" in finding else "none found"
        cause = f"[{finding['cause']}](../campaign/findings/{name}.md)"
        guard = f"`{finding['guard']}`" if "guard" in finding else finding["instead"]
        rows.append(f"| `{pass_of(finding)}` | {cause} | {finding['condition']} | {known} | {guard} |\n")
    return HEAD + "".join(rows)


def main() -> int:
    mended = []
    for name in FINDINGS:
        outcome = outcome_of(name)
        print(f"{name}: {outcome.expected} became {outcome.actual}")
        if outcome.expected == outcome.actual:
            mended.append(name)
        else:
            (HERE / "findings" / f"{name}.md").write_text(report(name, outcome))
    page = HERE.parent / "docs" / "findings.md"
    page.write_text(re.sub(re.escape(HEAD) + r"(\|.*\n)*", lambda _: table(), page.read_text()))
    if mended:
        print(f"no longer wrong: {', '.join(mended)}")
    return bool(mended)


if __name__ == "__main__":
    raise SystemExit(main())
