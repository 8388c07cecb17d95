// without: independent
func.func @independent(%m: memref<8x8xi32>) {
  affine.for %j = 0 to 4 {
    %x = affine.load %m[0, %j] : memref<8x8xi32>
    affine.store %x, %m[0, %j + 1] : memref<8x8xi32>
  }
  return
}
