// without: no-iteration
func.func @test(%m2: memref<i64>, %0: i64) {
  affine.for %i0 = 0 to 1 {
    affine.store %0, %m2[] : memref<i64>
  }
  return
}
