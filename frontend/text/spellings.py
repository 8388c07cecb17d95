"""What to tell a user whose op is not known by that name."""

from __future__ import annotations

from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import shorten

# Ops that did more than move from the standard dialect to another.
_RENAMED = {
    "divi_signed": "arith.divsi", "divi_unsigned": "arith.divui", "divis": "arith.divsi", "diviu": "arith.divui",
    "remi_signed": "arith.remsi", "remi_unsigned": "arith.remui", "remis": "arith.remsi", "remiu": "arith.remui",
    "ceildivi_signed": "arith.ceildivsi", "floordivi_signed": "arith.floordivsi",
    "and": "arith.andi", "or": "arith.ori", "xor": "arith.xori",
    "shift_left": "arith.shli", "shift_right_signed": "arith.shrsi", "shift_right_unsigned": "arith.shrui",
    "sexti": "arith.extsi", "zexti": "arith.extui", "fpext": "arith.extf", "fptrunc": "arith.truncf",
    "maxf": "arith.maximumf", "minf": "arith.minimumf", "arith.maxf": "arith.maximumf", "arith.minf": "arith.minimumf",
    "ceilf": "math.ceil", "floorf": "math.floor", "fmaf": "math.fma", "math.abs": "math.absf",
    "memref_cast": "memref.cast", "global_memref": "memref.global", "get_global_memref": "memref.get_global",
    "builtin.func": "func.func", "loop.for": "scf.for", "loop.if": "scf.if", "loop.parallel": "scf.parallel",
    "loop.yield": "scf.yield", "affine.terminator": "affine.yield", "scf.foreach_thread": "scf.forall",
    "linalg.init_tensor": "tensor.empty", "linalg.pad_tensor": "tensor.pad", "tensor.pack": "linalg.pack",
    "tensor.unpack": "linalg.unpack", "bufferization.to_memref": "bufferization.to_buffer",
    "linalg.elemwise_unary": "linalg.elementwise", "linalg.elemwise_binary": "linalg.elementwise",
    "vector.splat": "vector.broadcast",
    "vector.extractelement": "vector.extract", "vector.insertelement": "vector.insert",
}  # fmt: skip
_HEIRS = ("arith", "cf", "memref", "math", "func")
_REMEDY = "read the file with `--via mlir-opt`, or convert it with `mlir-opt --mlir-print-op-generic`"


def advice(name: str) -> str:
    from difflib import get_close_matches

    old = name.removeprefix("std.")
    today = _RENAMED.get(old) or next((f"{heir}.{old}" for heir in _HEIRS if f"{heir}.{old}" in OPS), None)
    if today:
        return f"'{name}' is an old spelling; today it is '{today}'"
    name = shorten(name)
    dialect, dot, _ = name.partition(".")
    if dot and not any(known.startswith(f"{dialect}.") for known in OPS):
        return f"the custom syntax of '{name}' is not known; {_REMEDY}"
    if close := get_close_matches(name, OPS, n=1, cutoff=0.8):
        return f"unknown op '{name}'; did you mean '{close[0]}'?"
    return f"unknown op '{name}'; if MLIR knows it, {_REMEDY}"
