// fires
func.func @test(%m: memref<2xi32>, %x: i32) {
  %old = affine.load %m[0] : memref<2xi32>
  affine.store %x, %m[1] : memref<2xi32>
  affine.store %old, %m[0] : memref<2xi32>
  return
}

// -----

// without: not-overwritten
func.func @test(%m: memref<2xi32>, %k: index, %x: i32) {
  %old = affine.load %m[0] : memref<2xi32>
  memref.store %x, %m[%k] : memref<2xi32>
  affine.store %old, %m[0] : memref<2xi32>
  return
}
