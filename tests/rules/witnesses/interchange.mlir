// FLAGS: --rules interchange-rectangle --force interchange-rectangle
// GUARD: interchange-rectangle.inner-bounds-invariant
func.func @triangle(%m: memref<3x3xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%j, %i] : memref<3x3xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-rectangle --force interchange-rectangle
// GUARD: interchange-rectangle.safe-if-empty
func.func @strided(%m: memref<4x4xi32>, %n: index, %step: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to %n {
    scf.for %j = %c0 to %c4 step %step {
      memref.store %x, %m[%j, %i] : memref<4x4xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-rectangle --force interchange-rectangle
// GUARD: interchange-rectangle.known-effects
func.func @in_order() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      vector.print %j : index
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-rectangle --force interchange-rectangle
// GUARD: interchange-rectangle.no-dependence-reversed
func.func @diagonals(%m: memref<3xindex>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.store %i, %m[%i + %j] : memref<3xindex>
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-triangle --force interchange-triangle
// GUARD: interchange-triangle.safe-if-empty
func.func @shifted(%m: memref<4x4xi32>, %n: index, %bits: index, %x: i32) {
  %c1 = arith.constant 1 : index
  %size = arith.shli %c1, %bits : index
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %size {
      affine.store %x, %m[%j, %i] : memref<4x4xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-triangle --force interchange-triangle
// GUARD: interchange-triangle.known-effects
func.func @in_order() {
  affine.for %i = 0 to 3 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to 3 {
      vector.print %j : index
    }
  }
  return
}

// -----

// FLAGS: --rules interchange-triangle --force interchange-triangle
// GUARD: interchange-triangle.no-dependence-reversed
func.func @diagonals(%m: memref<5xindex>) {
  affine.for %i = 0 to 3 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to 3 {
      affine.store %i, %m[%i + %j] : memref<5xindex>
    }
  }
  return
}
