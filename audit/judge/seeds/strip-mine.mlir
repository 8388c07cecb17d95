// without: inner-bounds-invariant
func.func @inner_bounds_invariant(%m: memref<16xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 12)>(%i) {
      affine.store %x, %m[%j] : memref<16xi32>
    }
  }
  return
}

// -----

// without: safe-if-empty
func.func @safe_if_empty(%m: memref<16xi32>, %x: i32, %n: index, %bits: index) {
  %c1 = arith.constant 1 : index
  %size = arith.shli %c1, %bits : index
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %size {
      affine.store %x, %m[%j] : memref<16xi32>
    }
  }
  return
}

// -----

// without: known-effects
func.func @known_effects(%m: memref<16xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 12 {
      affine.store %x, %m[%j] : memref<16xi32>
      vector.print %j : index
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @no_dependence_reversed(%m: memref<16xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 12 {
      %x = affine.load %m[%j + 1] : memref<16xi32>
      affine.store %x, %m[%j] : memref<16xi32>
    }
  }
  return
}

// -----

// without: unit-step
func.func @unit_step(%m: memref<16xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 24 step 2 {
      affine.store %x, %m[%j floordiv 2 + %j mod 2 * 4] : memref<16xi32>
    }
  }
  return
}
