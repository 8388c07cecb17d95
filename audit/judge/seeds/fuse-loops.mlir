// without: clear-path
func.func @test(%n0: index, %m0: memref<2xindex>, %x0: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i0 = %c0 to %n0 step %c1 {
    memref.store %i0, %m0[%i0] : memref<2xindex>
  }
  memref.store %x0, %m0[%c1] : memref<2xindex>
  scf.for %i1 = %c0 to %n0 step %c1 {
    memref.store %i1, %m0[%i1] : memref<2xindex>
  }
  return
}
