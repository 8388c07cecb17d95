// FIRES: my-coalesce
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}
