// without: unit-step
func.func @unit_step(%m: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 step 2 {
      affine.store %x, %m[%j] : memref<4xi32>
    }
  }
  return
}

// -----

// without: inner-bounds-invariant
func.func @inner_bounds_invariant(%m: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      affine.store %x, %m[%j] : memref<4xi32>
    }
  }
  return
}

// -----

// without: known-effects
func.func @known_effects() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 8 {
      vector.print %j : index
    }
  }
  return
}

// -----

// without: no-dependence-reversed
func.func @no_dependence_reversed(%m: memref<1xindex>) {
  %three = arith.constant 3 : index
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 8 {
      %old = affine.load %m[0] : memref<1xindex>
      %twice = arith.muli %old, %three : index
      %new = arith.addi %twice, %j : index
      affine.store %new, %m[0] : memref<1xindex>
    }
  }
  return
}
