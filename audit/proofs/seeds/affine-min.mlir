// without: always-wins
func.func @test(%n0: index, %m2: memref<1x1xi32>, %x1: i32) {
  %c1 = arith.constant 0 : index
  %c2 = arith.constant 1 : index
  scf.for %i0 = %c1 to %n0 step %c2 {
    %v4 = affine.min affine_map<(d0) -> (1, d0)>(%i0)
    scf.for %i1 = %c1 to %v4 step %c2 {
      memref.store %x1, %m2[%i1, %c2] : memref<1x1xi32>
    }
  }
  return
}
