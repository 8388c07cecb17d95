// without: not-overwritten
func.func @test(%m0: memref<1x1xindex>, %m1: memref<1xindex>) {
  %0 = arith.constant 0 : index
  %v4 = affine.load %m1[%0] : memref<1xindex>
  affine.store %0, %m1[%0] : memref<1xindex>
  %v6 = affine.load %m1[%0] : memref<1xindex>
  affine.store %v6, %m0[%0, %0] : memref<1x1xindex>
  return
}
