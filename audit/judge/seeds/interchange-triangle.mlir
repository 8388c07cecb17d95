// fires
func.func @test(%m: memref<5x5xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to 4 {
      %old = affine.load %m[%i, %j] : memref<5x5xindex>
      %new = arith.subi %j, %old : index
      affine.store %new, %m[%i + 1, %j] : memref<5x5xindex>
    }
  }
  return
}

// -----

// without: safe-if-empty
func.func @test(%m: memref<8x8xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  %last = arith.subi %n, %c1 : index
  %end = arith.shli %c1, %last : index
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %end {
      affine.store %j, %m[%i, %j] : memref<8x8xindex>
    }
  }
  return
}

// -----

// without: unit-step
func.func @f(%m: memref<4x8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to 8 step 2 {
      affine.store %x, %m[%i, %j] : memref<4x8xi32>
    }
  }
  return
}

// -----

// without: unit-slope
func.func @f(%m: memref<4x8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 * 2)>(%i) {
      affine.store %x, %m[%i, %j] : memref<4x8xi32>
    }
  }
  return
}
