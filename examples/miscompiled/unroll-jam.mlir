// mlir-opt 22 miscompiles this under --affine-loop-unroll-jam.
// The carried value is no reduction, and the loop is widened all the same. With `%x0 = 1` the
// result should be 1, and is 0.
func.func @test(%x0: i32) -> i32 {
  %r0 = affine.for %i0 = 0 to 4 iter_args(%a0 = %x0) -> (i32) {
    %v1 = arith.subi %x0, %a0 : i32
    affine.yield %v1 : i32
  }
  return %r0 : i32
}
