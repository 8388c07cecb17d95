// FIRES: my-interchange-rectangle
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}

// -----

// FIRES: my-interchange-triangle
func.func @triangle(%m: memref<3x3xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%j, %i] : memref<3x3xi32>
    }
  }
  return
}

// -----

// OFFERED: my-interchange-rectangle
func.func @by_columns(%a: memref<8x4xi8>, %x: i8) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%j, %i] : memref<8x4xi8>
    }
  }
  return
}
