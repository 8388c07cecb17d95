// without: unit-step
func.func @unit_step(%m: memref<8x8xi32>, %x: i32) {
  affine.for %i = 0 to 8 step 2 {
    affine.for %j = 0 to 4 {
      affine.store %x, %m[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// without: independent
func.func @independent(%m: memref<8x8xi32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %x = affine.load %m[%i, %j] : memref<8x8xi32>
      affine.store %x, %m[%i, %j + 1] : memref<8x8xi32>
    }
  }
  return
}
