// mlir-opt 22 miscompiles this under --affine-loop-coalescing.
// The pass also coalesces `scf.for`, and here confuses the outer carried value with the inner one.
// With `%x0 = 1`, `%n0 = 2` and `%0 = 1` the buffer should end as `[0, 1]`, and ends as `[1, 0]`.
func.func @test(%x0: i32, %n0: index, %m0: memref<1x2xi32>, %0: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r0 = scf.for %i0 = %c0 to %n0 step %c1 iter_args(%a0 = %x0) -> (i32) {
    %r2 = scf.for %i2 = %c0 to %c2 step %c1 iter_args(%a2 = %a0) -> (i32) {
      %v7 = arith.xori %0, %a0 : i32
      memref.store %a2, %m0[%c0, %i2] : memref<1x2xi32>
      scf.yield %v7 : i32
    }
    scf.yield %r2 : i32
  }
  return
}
