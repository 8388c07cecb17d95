"""The ops that eqopt knows, one module to a dialect. Any other op passes through in generic form."""

from eqopt.frontend.dialects import affine, arith, builtin, cf, complex, func, index, math, memref, scf, ub, vector
from eqopt.frontend.syntax.opinfo import OpInfo

OPS: dict[str, OpInfo] = {
    info.name: info
    for dialect in (affine, arith, builtin, cf, complex, func, index, math, memref, scf, ub, vector)
    for info in dialect.RECORDS
}
