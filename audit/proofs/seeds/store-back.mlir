// fires
func.func @test(%m: memref<2xi32>, %x: i32) {
  %old = affine.load %m[0] : memref<2xi32>
  affine.store %x, %m[1] : memref<2xi32>
  affine.store %old, %m[0] : memref<2xi32>
  return
}

// -----

// without: not-overwritten
func.func @test(%m: memref<1xi32>, %x: i32, %0: memref<1xi32>) {
  %old = affine.load %0[0] : memref<1xi32>
  affine.store %x, %m[0] : memref<1xi32>
  affine.store %old, %0[0] : memref<1xi32>
  return
}
