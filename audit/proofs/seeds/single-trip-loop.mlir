// without: one-iteration
func.func @test(%m1: memref<1xi32>, %x0: i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 1 : index
  scf.for %i0 = %c0 to %c0 step %c2 {
    memref.store %x0, %m1[%i0] : memref<1xi32>
  }
  return
}
