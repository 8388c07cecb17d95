// FIRES: my-jam-triangle
func.func @triangle(%m: memref<3x3xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%j, %i] : memref<3x3xi32>
    }
  }
  return
}

// -----

// FIRES: my-jam-skewed
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}

// -----

// OFFERED: my-jam-skewed
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}
