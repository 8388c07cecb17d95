// FLAGS: --rules jam-triangle --force jam-triangle=2
// GUARD: jam-triangle.no-value-flows
func.func @spread(%m: memref<4x4xi32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %m[%i, %i] : memref<4x4xi32>
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %v, %m[%i, %k] : memref<4x4xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules jam-triangle --force jam-triangle=2
// GUARD: jam-triangle.known-effects
func.func @in_order() {
  affine.for %i = 2 to 4 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      vector.print %k : index
    }
  }
  return
}

// -----

// FLAGS: --rules jam-triangle --force jam-triangle=2
// GUARD: jam-triangle.starts-early
func.func @reset(%m: memref<4xi32>, %x: i32, %y: i32) {
  affine.for %i = 2 to 4 {
    affine.store %x, %m[3 - %i] : memref<4xi32>
    affine.for %k = 0 to affine_map<(d0) -> (d0 - 1)>(%i) {
      affine.store %y, %m[%k + %i * 2 - 4] : memref<4xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules jam-triangle --force jam-triangle=2
// GUARD: jam-triangle.no-dependence-reversed
func.func @diagonals(%m: memref<6xindex>) {
  affine.for %i = 2 to 4 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %i, %m[%i + %k] : memref<6xindex>
    }
  }
  return
}

// -----

// FLAGS: --rules jam-triangle --force jam-triangle=2
// GUARD: jam-triangle.finishes-late
func.func @mark(%m: memref<4xi32>, %x: i32, %y: i32) {
  affine.for %i = 2 to 4 {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%k] : memref<4xi32>
    }
    affine.store %y, %m[%i - 2] : memref<4xi32>
  }
  return
}

// -----

// FLAGS: --rules jam-skewed --force jam-skewed=2
// GUARD: jam-skewed.inner-bounds-invariant
func.func @triangle(%m: memref<4x4xi32>, %x: i32) {
  affine.for %i = 2 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<4x4xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules jam-skewed --force jam-skewed=2
// GUARD: jam-skewed.known-effects
func.func @in_order() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      vector.print %j : index
    }
  }
  return
}

// -----

// FLAGS: --rules jam-skewed --force jam-skewed=2
// GUARD: jam-skewed.no-dependence-reversed
func.func @far(%m: memref<7xindex>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      affine.store %i, %m[%i * 3 + %j] : memref<7xindex>
    }
  }
  return
}
