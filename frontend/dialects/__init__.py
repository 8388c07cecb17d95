"""The ops that eqopt knows, one module to a dialect. Any other op passes through in generic form."""

from eqopt.frontend.dialects import (
    affine,
    arith,
    bufferization,
    builtin,
    cf,
    complex,
    func,
    index,
    linalg,
    math,
    memref,
    scf,
    tensor,
    ub,
    vector,
)
from eqopt.frontend.syntax.opinfo import OpInfo

_DIALECTS = (
    affine,
    arith,
    bufferization,
    builtin,
    cf,
    complex,
    func,
    index,
    linalg,
    math,
    memref,
    scf,
    tensor,
    ub,
    vector,
)

OPS: dict[str, OpInfo] = {info.name: info for dialect in _DIALECTS for info in dialect.RECORDS}
